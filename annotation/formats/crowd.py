"""Batches for an outside crowd platform, and their results, in Mechanical Turk's layout."""

import html
import json
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple

import polars as pl

from annotation.formats.names import name_key
from annotation.formats.tables import read_table
from annotation.formats.tables.layout import find_column
from topicsite.batching import by_size
from topicsite.errors import InputError
from topicsite.tables.writing import pieces

_ZONES = {"PDT": "-0700", "PST": "-0800", "GMT": "+0000", "UTC": "+0000"}
_RELEVANCE = {
    "high": ("high", "highly", "highlyrelevant", "hrel"),
    "somewhat": ("somewhat", "somewhatrelevant", "relevant", "rel"),
    "not": ("not", "notrelevant", "irrelevant", "nonrelevant"),
    "spam": ("spam", "spamunreadable", "spamorunreadable", "unreadable"),
}


class Task(NamedTuple):
    story_id: str
    story: str
    posts: Sequence[tuple[str, str]]
    """Id and text."""


@dataclass(frozen=True)
class Mapping:
    """The columns that hold an item's id, its answer and, if there is one, its story.

    `{n}` stands for the number of an item within a task, and `{item}` in `answer` for the item's id.
    """

    item: str
    answer: str
    story: str = ""


class Answer(NamedTuple):
    line: int
    outside_id: str
    assignment: str
    story: str
    item: str
    value: str
    seconds: float | None
    """Spent on the whole assignment."""
    submitted_at: datetime | None


@dataclass(frozen=True)
class Batch:
    """The assignments of a results file by line, without the `rejected` ones."""

    name: str
    columns: list[str]
    assignments: dict[int, dict[str, str]]
    rejected: int
    rejected_ids: frozenset[str]
    approved_ids: frozenset[str]

    @property
    def patterns(self) -> list[str]:
        """What a mapping can name."""
        return _patterns([column for column in self.columns if column.startswith(("Input.", "Answer."))])

    def suggest(self) -> Mapping | None:
        """The mapping that the column names make plain, if they do."""
        inputs = _patterns([column for column in self.columns if column.startswith("Input.")])
        answers = [column for column in self.columns if column.startswith("Answer.")]
        story = next((column for column in inputs if name_key(column) == "inputstoryid"), "")
        ids = [column for column in inputs if re.search(r"(?i)id_?(\{n\})?$", column) and column != story]
        item = min(ids, key=lambda column: "{n}" not in column, default="HITId")
        choices = [column for column in _patterns(answers) if ("{n}" in column) == ("{n}" in item)]
        if len(choices) > 1:
            choices = [column for column in choices if not re.search("(?i)comment|feedback|note", column)]
        candidates = [Mapping(item, "Answer.{item}", story)]
        if len(choices) == 1:
            candidates.append(Mapping(item, choices[0], story))
        return next((mapping for mapping in candidates if next(self._read(mapping), None)), None)

    def answers(self, mapping: Mapping) -> list[Answer]:
        """Every answer given, in the file's order. An item that a worker left blank has none."""
        for pattern in (mapping.item, mapping.story):
            if pattern and not self._numbers(pattern):
                raise InputError(f"{self.name} has no column “{pattern}”.")
        if "{n}" in mapping.item and not re.search(r"\{(n|item)\}", mapping.answer):
            raise InputError("With several items a task, the answer column needs {n} or {item} in its name.")
        found = list(self._read(mapping))
        if self.assignments and not found:
            raise InputError(f"{self.name} has no answers under “{mapping.answer}”.")
        return found

    def _numbers(self, pattern: str) -> list[str]:
        column = re.compile(re.escape(pattern).replace(r"\{n\}", r"(\d+)") + "()")
        return [found[1] for found in map(column.fullmatch, self.columns) if found]

    def _read(self, mapping: Mapping) -> Iterator[Answer]:
        numbers = self._numbers(mapping.item)
        for line, cells in self.assignments.items():
            seconds, submitted_at = (
                _seconds(cells.get("WorkTimeInSeconds", "")),
                _time(cells.get("SubmitTime", "")),
            )
            for n in numbers:
                item = html.unescape(cells.get(mapping.item.replace("{n}", n), ""))
                value = cells.get(mapping.answer.replace("{n}", n).replace("{item}", item))
                if item and value:
                    story = html.unescape(cells.get(mapping.story.replace("{n}", n), ""))
                    outside_id, assignment = cells["WorkerId"], cells.get("AssignmentId", "")
                    yield Answer(line, outside_id, assignment, story, item, value, seconds, submitted_at)


def is_batch(columns: Sequence[str]) -> bool:
    return find_column(columns, ["WorkerId"]) is not None and any(
        name.startswith("Answer.") for name in columns
    )


def read_batch(path: Path | str, name: str | None = None) -> Batch:
    """Read batch results without the rejected work. A mark under `Approve` or `Reject` beats the status."""
    usual = (
        "HITId",
        "WorkerId",
        "AssignmentId",
        "AssignmentStatus",
        "SubmitTime",
        "WorkTimeInSeconds",
        "Approve",
        "Reject",
    )
    table = read_table(path, usual)
    name = name or table.name
    if not is_batch(table.columns):
        raise InputError(f"{name} is not a file of batch results: it needs WorkerId and Answer.… columns.")
    if table.rejected:
        raise InputError(f"{name}, line {table.rejected[0].line}: {table.rejected[0].cause}")
    spelling = {name_key(column): column for column in usual}
    header = [spelling.get(name_key(column), column) for column in table.columns]
    assignments, rejected_ids, approved_ids = {}, set(), set()
    for line, row in table.rows:
        cells = {column: cell.strip() for column, cell in zip(header, row, strict=True) if cell.strip()}
        status = "approved" if "Approve" in cells else cells.get("AssignmentStatus", "").casefold()
        if status == "rejected" or "Reject" in cells:
            rejected_ids.add(cells.get("AssignmentId", ""))
            continue
        if status == "approved":
            approved_ids.add(cells.get("AssignmentId", ""))
        if "WorkerId" not in cells:
            raise InputError(f"{name}, line {line} has no WorkerId.")
        assignments[line] = _with_plain_answers(cells, f"{name}, line {line}")
    filled = dict.fromkeys(column for cells in assignments.values() for column in cells)
    columns = [column for column in header if not column.startswith("Answer.")]
    columns += [column for column in filled if column.startswith("Answer.")]
    rejected = len(table.rows) - len(assignments)
    return Batch(name, columns, assignments, rejected, frozenset(rejected_ids), frozenset(approved_ids))


def relevance_of(value: str) -> str | None:
    """The relevance answer that a form's wording stands for. A number could be on any scale, so is none."""
    return next((answer for answer, wordings in _RELEVANCE.items() if name_key(value) in wordings), None)


def batch_csv(tasks: Iterable[Task], width: int) -> Iterator[bytes]:
    """A row a task: `story_id`, `story`, then `post_id1`, `post1` and so on, up to `width`.

    The platform pastes each cell into a page as it is, so cells are HTML, in ASCII and on one line.
    """
    header = ["story_id", "story", *(f"{part}{n + 1}" for n in range(width) for part in ("post_id", "post"))]
    schema = dict.fromkeys(header, pl.String)

    def row(task: Task) -> list[str | None]:
        cells = [task.story_id, task.story, *(part for post in task.posts for part in post)]
        return [*(_as_html(str(cell)) for cell in cells), *[None] * (len(header) - len(cells))]

    batches = by_size(map(row, tasks), lambda cells: sum(map(len, filter(None, cells))))
    frames = (pl.DataFrame(rows, schema, orient="row") for rows in batches)
    return pieces(chain([pl.DataFrame(schema=schema)], frames), "csv", bom=False)


def _as_html(text: str) -> str:
    def entities(found: re.Match[str]) -> str:
        return "".join(sign if sign == " " else f"&#{ord(sign)};" for sign in found[0])

    plain = re.sub(r"[^ -~]|\$(?=\{)", entities, html.escape(" ".join(text.split())))
    # Where a cell could start, entities keep a spreadsheet from running it, and show workers no apostrophe.
    return re.sub(r"(?:^|(?<=;))[ =+\-@]+", entities, plain)


def _patterns(columns: list[str]) -> list[str]:
    """The columns, with each numbered family of them as one name."""
    return list(dict.fromkeys(re.sub(r"\d+(?=\D*$)", "{n}", column) for column in columns))


def _with_plain_answers(cells: dict[str, str], where: str) -> dict[str, str]:
    """Bring each shape that a form's answers come in to `Answer.<field>`: value."""
    if packed := cells.pop("Answer.taskAnswers", None):
        try:
            (fields,) = json.loads(packed)
            cells |= dict(_flattened("Answer", dict(fields)))
        except (ValueError, TypeError, RecursionError):
            raise InputError(f"{where}: Answer.taskAnswers is not a JSON list of one object.") from None
    plain: dict[str, str] = {}
    for column, value in cells.items():
        field, _, last = column.rpartition(".")
        if not field.startswith("Answer."):
            plain[column] = value
        elif last == "label":
            plain[field] = value
        elif value.casefold() == "true":
            plain[field] = f"{plain[field]}|{last}" if field in plain else last
        elif value.casefold() != "false":
            plain[column] = value
    return plain


def _flattened(name: str, value: Any) -> Iterator[tuple[str, str]]:
    if isinstance(value, dict):
        for key, inner in value.items():
            yield from _flattened(f"{name}.{key}", inner)
    elif value is not None:
        yield name, "|".join(map(str, value)) if isinstance(value, list) else str(value)


def _seconds(text: str) -> float | None:
    return float(text) if re.fullmatch(r"\d{1,9}(\.\d+)?", text) else None


def _time(text: str) -> datetime | None:
    with suppress(ValueError, OverflowError):
        zoned = " ".join(_ZONES.get(word, word) for word in text.split())
        return datetime.strptime(zoned, "%a %b %d %H:%M:%S %z %Y").astimezone(UTC)
    return None
