"""TREC qrels (`topic 0 document grade`) and run files (`topic Q0 document rank score tag`)."""

import re
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from topicsite.errors import InputError

_QRELS = ("topic", "iteration", "document", "grade")
_RUN = ("topic", "Q0", "document", "rank", "score", "tag")
# Scorers pass over a topic that has no line, where an empty list must score 0. `_word` never gives this name.
_NO_DOCUMENT = "%none"


def read_qrels(path: Path) -> dict[str, dict[str, int]]:
    """Each topic's grade for each judged document."""
    return {
        topic: dict(zip(grades, map(int, grades.values()), strict=True))
        for topic, grades in _read(path, _QRELS, "grade").items()
    }


def read_run(path: Path, depth: int) -> dict[str, list[str]]:
    """Each topic's best `depth` documents: by falling score, then by falling id. Ranks are ignored."""
    best = {}
    for topic, scores in _read(path, _RUN, "score").items():
        lowest = sorted(scores.values())[-depth:][0]
        leading = sorted([(score, name) for name, score in scores.items() if score >= lowest], reverse=True)
        best[topic] = [name for _, name in leading[:depth]]
    return best


def qrels_text(qrels: Mapping[Any, Mapping[Any, int]]) -> str:
    return "".join(
        f"{_word(topic)} 0 {document} {grade}\n"
        for topic, judged in qrels.items()
        for document, grade in zip(_documents(judged), judged.values() or [0], strict=True)
    )


def run_text(lists: Mapping[Any, Sequence[Any]], system: Any) -> str:
    """One system's ranked lists, with scores that fall strictly so that no reader reorders them."""
    return "".join(
        f"{_word(topic)} Q0 {document} {rank} {len(documents) - rank + 1} {_word(system)}\n"
        for topic, documents in lists.items()
        for rank, document in enumerate(_documents(documents), 1)
    )


def _documents(names: Iterable[Any]) -> list[str]:
    return [_word(name) for name in names] or [_NO_DOCUMENT]


def _word(name: Any) -> str:
    """A name as one field: what would split it or start a comment is percent-encoded."""
    return re.sub(r"[\s%]|^#", lambda found: "".join(f"%{byte:02X}" for byte in found[0].encode()), str(name))


def _read(path: Path, names: tuple[str, ...], number: str) -> dict[str, dict[str, float]]:
    """The field `number` by topic and document. One flat loop, since a run has millions of lines."""
    topics: dict[str, dict[str, float]] = {}
    column, width, is_qrels = names.index(number), len(names), names == _QRELS
    topic, documents = "", {}
    with path.open(encoding="utf-8-sig") as stream:
        try:
            for line, fields in enumerate(map(str.split, stream), 1):
                if len(fields) != width or fields[0] != topic:
                    if not fields or fields[0].startswith("#"):
                        continue
                    if len(fields) < width or (is_qrels and len(fields) > width):
                        raise _fault(path, line, _wrong_width(fields, names))
                    topic = fields[0]
                    documents = topics.setdefault(topic, {})
                value = float(fields[column])
                if value != value or (is_qrels and value % 1):
                    raise ValueError
                if fields[2] in documents and not (is_qrels and documents[fields[2]] == value):
                    raise _fault(path, line, f"gives document {fields[2]} of topic {topic} a second {number}")
                documents[fields[2]] = value
        except InputError:
            raise
        except UnicodeDecodeError:
            raise InputError(
                f"{path.name} is not UTF-8 text. Unpack it, or save it again as UTF-8."
            ) from None
        except ValueError:
            kind = "a whole number" if is_qrels else "a number such as 2.5"
            raise _fault(path, line, f"has the {number} “{fields[column]}”, which is not {kind}") from None
    if not topics:
        raise InputError(f"{path.name} is empty.")
    return topics


def _wrong_width(fields: list[str], names: tuple[str, ...]) -> str:
    if len(fields) > len(names):
        return f"has more than {len(names)} fields. Give the qrels first, then the run"
    return f"lacks a field. A line reads “{' '.join(names)}”, with spaces or tabs between"


def _fault(path: Path, line: int, cause: str) -> InputError:
    return InputError(f"Line {line} of {path.name} {cause}.")
