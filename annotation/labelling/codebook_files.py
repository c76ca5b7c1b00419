"""A codebook as a file: JSON that holds all of it, or a table with a row for each label."""

import re
from pathlib import Path
from typing import Any

import orjson
import polars as pl

from annotation.formats.tables import Table, read_table
from annotation.formats.tables.layout import find_column
from annotation.labelling.codebooks import MOST_LABELS, new_id, simple_scheme
from annotation.labelling.models import CodebookVersion
from annotation.labelling.scheme import KINDS, Option, Question, Scheme
from topicsite.errors import InputError

FORMAT = "topicsite-codebook"
MOST_BYTES = 5 * 1024**2
MOST_QUESTIONS = 50
LABEL_PARTS = ("definition", "examples", "group", "key", "colour")
USUAL_QUESTION = simple_scheme([]).questions[0].text
# What people head each column with, the surest first.
HEADINGS = {
    "name": (
        "label",
        "label name",
        "code name",
        "category name",
        "name",
        "category",
        "code",
        "class",
        "topic",
        "theme",
    ),
    "definition": (
        "definition",
        "full definition",
        "description",
        "meaning",
        "brief definition",
        "comment",
        "memo",
    ),
    "group": ("group", "coarse group", "parent", "parent code", "main category", "theme", "category"),
    "question": ("question", "variable"),
    "kind": ("kind",),
    "key": ("key", "shortcut", "hotkey"),
    "colour": ("colour", "color"),
    "guidelines": ("guidelines",),
}
_EXAMPLES = re.compile(
    r"(?i)(?:(?:typical|anchor) )?(?:examples?|quotes?)(?: (?:posts?|tweets?|quotes?))?[ _]?\d*"
)


def as_json(version: CodebookVersion) -> str:
    """What coders are offered. Ids, merges and retired labels mean something only beside the answers."""
    questions = [
        {
            "text": question.text,
            "kind": question.kind,
            "labels": [
                {part: getattr(each, part) for part in ("name", *LABEL_PARTS)} for each in question.offered
            ],
        }
        for question in version.scheme.asked
    ]
    content = {"name": version.codebook.name, "guidelines": version.scheme.guidelines, "questions": questions}
    return orjson.dumps({"format": FORMAT, **content}, option=orjson.OPT_INDENT_2).decode()


def as_table(version: CodebookVersion) -> pl.DataFrame:
    """The guidelines stand in the first row."""
    rows = [
        (each.name, *(getattr(each, part) for part in LABEL_PARTS), question.text, question.kind)
        for question in version.scheme.asked
        for each in question.offered
    ]
    table = pl.DataFrame(rows, ["label", *LABEL_PARTS, "question", "kind"], orient="row")
    return table.with_columns(guidelines=pl.Series([version.scheme.guidelines, *[""] * (len(rows) - 1)]))


def read_codebook(path: Path) -> tuple[str, Scheme, list[str]]:
    """Its name, what it says, and notes on how it was read. `create_codebook` checks the rest."""
    if path.stat().st_size > MOST_BYTES:
        raise InputError(f"{path.name} is over {MOST_BYTES // 1024**2} MB, so it is no codebook.")
    content, notes = _whole_json(path), list[str]()
    if isinstance(content, dict) and content.keys() & {"format", "questions"}:
        name, scheme = _text(content, "name"), _from_json(content)
    elif isinstance(content, dict) and content and all(isinstance(each, str) for each in content.values()):
        name, scheme = "", simple_scheme((key.strip(), _text(content, key)) for key in content)
    else:
        name, (scheme, notes) = "", _from_table(path)
    if len(scheme.questions) > MOST_QUESTIONS:
        raise InputError(
            f"{path.name} has {len(scheme.questions):,} questions; the most is {MOST_QUESTIONS}."
        )
    for question in scheme.questions:
        for option in question.options:
            option.key, option.colour = option.key.lower(), option.colour.lower()
    return name or path.stem, scheme, notes


def _whole_json(path: Path) -> Any:
    try:
        return orjson.loads(path.read_bytes().removeprefix(b"\xef\xbb\xbf"))
    except orjson.JSONDecodeError as error:
        if path.suffix.lower() == ".json":
            raise InputError(f"{path.name} is not valid JSON at line {error.lineno}: {error.msg}.") from None
        return None


def _from_json(content: dict[str, Any]) -> Scheme:
    if content.get("format", FORMAT) != FORMAT:
        raise InputError(f"That file's “format” is not “{FORMAT}”, so it is no codebook.")
    questions = [
        Question(
            new_id(),
            _text(question, "text"),
            _kind(_text(question, "kind")),
            [
                Option(new_id(), **{part: _text(label, part) for part in ("name", *LABEL_PARTS)})  # type: ignore[arg-type]
                for label in _objects(question, "labels")
            ],
        )
        for question in _objects(content, "questions")
    ]
    return Scheme(questions, _text(content, "guidelines"))


def _objects(holder: dict[str, Any], name: str) -> list[dict[str, Any]]:
    if not isinstance(found := holder.get(name), list) or not all(isinstance(each, dict) for each in found):
        raise InputError(f"In a codebook's JSON, “{name}” must be a list of objects.")
    return found


def _text(holder: dict[str, Any], name: str) -> str:
    if not isinstance(found := holder.get(name) or "", str):
        raise InputError(f"In a codebook's JSON, “{name}” must be text.")
    return found.replace("\r\n", "\n").replace("\0", "").strip()


def _kind(written: str) -> str:
    for kind, title in KINDS.items():
        if written.casefold() in ("", kind, title.casefold()):
            return kind
    raise InputError(f"“{written[:40]}” is no kind of question. The kinds are {', '.join(KINDS)}.")


def _table(path: Path) -> Table:
    """A first row with no known heading, and a sentence in its second cell, is a label like the others."""
    known = [name for names in HEADINGS.values() for name in names]
    table = read_table(path, known)
    is_unheaded = find_column(table.columns, known) is None and len(table.columns) <= 2
    if is_unheaded and (len(table.columns) == 1 or " " in table.columns[1]):
        return read_table(path, header=False)
    return table


def _from_table(path: Path) -> tuple[Scheme, list[str]]:
    table = _table(path)
    if table.rejected:
        raise InputError(f"{table.name} has {len(table.rejected):,} rows that cannot be read. Save it again.")
    if not table.rows:
        raise InputError(f"{table.name} has no labels.")
    if len(table.rows) > MOST_LABELS * 4:
        raise InputError(f"{table.name} has {len(table.rows):,} rows. A codebook has one for each label.")
    rest = list(table.columns)
    examples = [name for name in rest if _EXAMPLES.fullmatch(name)]
    rest, column = [name for name in rest if name not in examples], {}
    for part, names in HEADINGS.items():
        if (place := find_column(rest, names)) is not None:
            column[part] = rest.pop(place)
    if "name" not in column:
        if not rest or (table.has_header and "definition" not in column):
            raise InputError(
                f"{table.name} has no column of labels. Head one “label”, and another “definition”. "
                f"It has: {', '.join(name[:40] for name in table.columns[:12])}."
            )
        column["name"] = rest.pop(0)
        if rest and "definition" not in column:
            column["definition"] = rest.pop(0)
    rows = [
        (row.line, dict(zip(table.columns, map(str.strip, row.cells), strict=True))) for row in table.rows
    ]
    rest = [name for name in rest if any(cells[name] for _, cells in rows)]

    questions: dict[str, Question] = {}
    guidelines, asked = dict[str, None](), USUAL_QUESTION
    for line, cells in rows:
        row = {part: _text(cells, name) for part, name in column.items()}
        guidelines[row.pop("guidelines", "")] = None
        # A merged cell holds its question only in the first of its rows.
        asked, kind = row.pop("question", "") or asked, row.pop("kind", "")
        more = [f"{name}: {_text(cells, name)}" for name in rest if cells[name]]
        row["definition"] = "\n\n".join(filter(None, [row.get("definition"), *more]))
        row["examples"] = "\n".join(_text(cells, name) for name in examples if cells[name])
        if row["name"]:
            question = questions.setdefault(asked, Question(new_id(), asked, _kind(kind)))
            question.options.append(Option(new_id(), **row))  # type: ignore[arg-type]
        elif row["definition"] or row["examples"]:
            raise InputError(f"{table.name}, line {line}: it has no label in the column “{column['name']}”.")
    source = f"the column “{column['name']}”" if table.has_header else "the first column, first row included"
    notes = [f"The labels are from {source}."]
    if rest:
        notes.append(f"Added to their definitions: “{'”, “'.join(rest)}”.")
    if len(table.sheets) > 1:
        notes.append("Only one of its sheets was read.")
    return Scheme(list(questions.values()), "\n\n".join(filter(None, guidelines))), notes
