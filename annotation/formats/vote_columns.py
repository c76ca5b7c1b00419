"""Which columns of a table hold the items, the coders and the labels."""

import re
from dataclasses import dataclass, replace

import polars as pl

from annotation.formats.names import name_key
from annotation.formats.tables.layout import find_column
from topicsite.errors import InputError

CODER_PREFIX = "coder:"
DECISIONS = ("adjudicated", "adjudication", "adjudicated label", "final", "final label", "consensus")
_THINGS = ["item", "post", "tweet", "task", "unit", "document", "doc", "example", "instance", "subject"]
_PEOPLE = ["coder", "worker", "annotator", "rater", "judge", "labeller", "labeler", "assessor", "reviewer"]
_ITEMS = [
    "item",
    *(f"{thing} id" for thing in _THINGS),
    *_THINGS,
    "id",
    "id str",
    "status id",
    "object",
    "case",
]
_COUNTERS = ["row", "index", "no", "nr", "number", "Unnamed: 0"]
_CODERS = [*_PEOPLE, *(f"{who} {what}" for who in _PEOPLE for what in ("id", "name")), "user", "user id"]
_LABELS = ["label", "answer", "response", "annotation", "rating", "vote", "judgment", "judgement", "code"]
_LABELS += ["category", "class", "choice", "grade", "labels", "tag", "value", "topic", "score"]
KNOWN_NAMES = (*_ITEMS, *_CODERS, *_LABELS, "question", "text")

_PERSON = re.compile("|".join([*_PEOPLE, "expert"]), re.IGNORECASE)
_NOT_AN_ANSWER = re.compile(
    r"\b(id|ids|text|tweet|content|body|url|author|user|time|date|created|at|reply|retweet|quote|lang|language"
    r"|notes?|comments?|confidence|gold|truth|final|adjudicated|adjudication|consensus|majority"
    r"|agree[a-z]*|disagree[a-z]*"
    r"|match|count|total|sum|mean|average|version|question|batch|round|row|index|unnamed)\b"
)
_SAMPLE_ROWS = 20_000
_HELP = (
    "Give a table with the columns item, worker and label, or with one column a coder. "
    "Or name the columns: --item, --coder and --label, or --coders."
)


@dataclass(frozen=True)
class Columns:
    """Names of a table's columns: `coder` and `label` for a row a vote, `coders` for a column a coder.

    What is left empty is found from the table. Without `item`, a wide table's rows are numbered from 1.
    One coder's table has a `label` and no `coder`.
    """

    item: str = ""
    coder: str = ""
    label: str = ""
    coders: tuple[str, ...] = ()
    question: str = ""


def find_columns(name: str, table: pl.DataFrame, has_header: bool, given: Columns) -> Columns:
    """Complete `given`. `table` holds stripped strings, and null for an empty cell."""
    given = _as_spelled(name, table.columns, given)
    taken = {given.item, given.coder, given.label, given.question, *given.coders}
    free = [column for column in table.columns if column not in taken]
    if not has_header and not any(taken) and (found := _unnamed_long(table)):
        return found
    given = replace(given, question=given.question or _first(free, ["question"]))
    long = None if given.coders else _long(table, free, given)
    if long and (given.coder or given.label or _is_long(table, long)):
        return long
    if given.coder:
        raise InputError(f"{name} has no column that looks like the labels. {_listing(table)} {_HELP}")
    free = [column for column in free if table[column].count()]
    item = given.item or _wide_item(table, free)
    if given.label:
        if not _is_one_coders(table, item, given.question):
            raise InputError(f"{name} has no column that looks like the coders. {_listing(table)} {_HELP}")
        return replace(given, item=item)
    coders = given.coders or _coders(name, table, [column for column in free if column != item])
    if coders:
        return replace(given, item=item, coders=coders)
    if long:
        return long
    answers = [column for column in _may_be_answers(table, free) if column != item]
    label = _first(free, _LABELS) or (answers[0] if len(answers) == 1 else "")
    if label and _is_one_coders(table, item, given.question):
        return replace(given, item=item, label=label)
    raise InputError(f"It is not clear which columns of {name} hold the votes. {_listing(table)} {_HELP}")


def is_own_export(table: pl.DataFrame) -> bool:
    """Whether this is one of the site's exports, whose source columns may have any names."""
    is_wide = table.columns[:2] == ["post", "question"] and "".join(table.columns[2:3]).startswith(
        CODER_PREFIX
    )
    return is_wide or table.columns[:4] == ["post", "coder", "question", "label"]


def _is_one_coders(table: pl.DataFrame, item: str, question: str) -> bool:
    return bool(item) and _is_distinct(table.select(item, *filter(None, [question])).drop_nulls().hash_rows())


def _as_spelled(name: str, columns: list[str], given: Columns) -> Columns:
    def spelled(column: str) -> str:
        if column and not _first(columns, [column]):
            raise InputError(f"{name} has no column “{column}”. Its columns: {', '.join(columns[:30])}.")
        return column and _first(columns, [column])

    coders = tuple(map(spelled, given.coders))
    found = Columns(
        spelled(given.item), spelled(given.coder), spelled(given.label), coders, spelled(given.question)
    )
    named = [column for column in (found.item, found.coder, found.label, found.question, *coders) if column]
    if len(set(named)) < len(named):
        raise InputError("A column can play only one part, and one is named twice.")
    if coders and (found.coder or found.label):
        raise InputError("Name either a coder column and a label column, or one column a coder, not both.")
    return found


def _first(columns: list[str], names: list[str]) -> str:
    position = find_column(columns, names)
    return "" if position is None else columns[position]


def _listing(table: pl.DataFrame) -> str:
    return f"Its columns: {', '.join(table.columns[:30])}."


def _long(table: pl.DataFrame, free: list[str], given: Columns) -> Columns | None:
    coder, label = given.coder or _first(free, _CODERS), given.label or _first(free, _LABELS)
    own = is_own_export(table) and "post" in free
    item = given.item or ("post" if own else _first(free, _ITEMS))
    if coder and not item and given.question:
        item, given = given.question, replace(given, question="")
    found = [item or _first(free, ["text"]), coder, label]
    others = [column for column in free if column not in (*found, given.question)]
    if found.count("") == 1 and len(others) == 1:
        if found[0] and re.search(r"\b(text|tweet|content|time|date|notes?|comments?)\b", _words(others[0])):
            return None
        found[found.index("")] = others[0]
        if not coder and _overlap(table[others[0]], table[label]) and _is_distinct(table[found[0]]):
            return None
    return replace(given, item=found[0], coder=found[1], label=found[2]) if all(found) else None


def _is_long(table: pl.DataFrame, columns: Columns) -> bool:
    """Whether `coder` and `label` are the votes, and not source columns beside one column a coder."""
    if is_own_export(table):
        return table.columns[1] == "coder"
    if any(column.startswith(CODER_PREFIX) for column in table.columns):
        return False
    return bool(_PERSON.search(columns.coder)) or table.width == 3 or not _is_distinct(table[columns.item])


def _unnamed_long(table: pl.DataFrame) -> Columns | None:
    """Three columns whose first two tell the rows apart: the one with fewer values is the coder."""
    filled = [column for column in table if column.count()]
    if len(filled) != 3:
        return None
    first, second, label = filled
    if first.n_unique() == len(table) or table.select(first, second).n_unique() < 0.9 * len(table):
        return None
    item, coder = (second, first) if first.n_unique() < second.n_unique() else (first, second)
    return Columns(item.name, coder.name, label.name)


def _wide_item(table: pl.DataFrame, free: list[str]) -> str:
    keys = set(map(name_key, _ITEMS + _COUNTERS))
    named = [column for column in free if name_key(column) in keys or _words(column).endswith(" id")]
    if named := [column for column in named if not re.search("user|author|reply|batch", column.casefold())]:
        # A spreadsheet's “tweet” or “post” column is often the text, with the id beside it.
        ids = [column for column in named if not table[column].head(100).str.contains(" ").any()]
        return next((column for column in ids + named if not _PERSON.search(column)), "")
    if len(free) > 2 and not _PERSON.search(free[0]) and _is_distinct(table[free[0]]):
        vocabulary = min(table[column].n_unique() for column in free[1:])
        return free[0] if vocabulary < len(table) or not _overlap(table[free[0]], table[free[-1]]) else ""
    return ""


def _coders(name: str, table: pl.DataFrame, free: list[str]) -> tuple[str, ...]:
    """The columns that are named as coders or, failing that, that draw on one small set of values."""
    if prefixed := [column for column in table.columns if column.startswith(CODER_PREFIX)]:
        return tuple(prefixed)
    sample, free = _sample(table), _may_be_answers(table, free)
    people = [column for column in free if _PERSON.search(column) and not _first([column], _CODERS)]
    if len(people) > 1 and len({re.sub(r"\b(\d+|\w)\b", "", _words(column)) for column in people}) == 1:
        return tuple(people)
    groups: list[list[str]] = []
    for column in free:
        alike = [group for group in groups if any(_overlap(sample[column], sample[other]) for other in group)]
        merged = [other for group in alike for other in group] + [column]
        groups = [group for group in groups if group not in alike] + [sorted(merged, key=free.index)]
    groups = [group for group in groups if len(group) > 1]
    groups = [group for group in groups if set(group) & set(people)] or groups
    if len(groups) > 1:
        choices = " or ".join(f"--coders {','.join(group)}" for group in groups[:4])
        raise InputError(f"{name} seems to hold the answers to several questions. Choose one: {choices}.")
    if not groups:
        return tuple(people)
    # Beside two coders, a bare “label” is the source's own.
    others = [column for column in groups[0] if name_key(column) != "label"]
    return tuple(others if len(others) > 1 else groups[0])


def _sample(table: pl.DataFrame) -> pl.DataFrame:
    return table.gather_every(len(table) // _SAMPLE_ROWS + 1)


def _may_be_answers(table: pl.DataFrame, columns: list[str]) -> list[str]:
    sample = _sample(table)
    return [
        column
        for column in columns
        if not _NOT_AN_ANSWER.search(_words(column)) and not _is_prose_or_id(sample[column])
    ]


def _words(column: str) -> str:
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z\d])|(?<=[A-Z])(?=\d)", " ", column)
    return re.sub(r"[\W_]+", " ", spaced).strip().casefold()


def _is_distinct(values: pl.Series) -> bool:
    return values.drop_nulls().n_unique() >= 0.9 * values.count()


def _is_prose_or_id(values: pl.Series) -> bool:
    return values.count() >= 20 and _is_distinct(values)


def _overlap(first: pl.Series, second: pl.Series) -> bool:
    """Whether most of one column's values occur in the other, and some the other way round too."""
    a, b = (
        values.cast(pl.Float64, strict=False)
        .cast(pl.String)
        .fill_null(values.str.to_lowercase())
        .drop_nulls()
        for values in (first, second)
    )
    shares = [x.is_in(y.unique().implode()).sum() / max(len(x), 1) for x, y in ((a, b), (b, a))]
    return max(shares) > 0.5 and min(shares) > 0.2
