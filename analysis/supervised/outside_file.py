"""Reads what another tool said of each post: a label, a topic, or a proportion for each topic."""

import re
from dataclasses import dataclass
from pathlib import Path

import polars as pl

from annotation.formats.ids import exact_id, plain_digits
from annotation.formats.names import NAMES
from annotation.formats.tables.frame import read_frame
from annotation.formats.tables.layout import find_column
from annotation.gold.freezing import MOST_LABELS
from topicsite.errors import InputError

MOST_TOPICS = 5000
LONGEST_LABEL = 200
OUTLIER = "-1"
_PREDICTED = ("model label", "llm label", "predicted label", "prediction", "predicted", "pred")
_TOPICS = ("topic", "topic id", "dominant topic", "cluster")
_LABELS = ("label", "category", "class", "code", "answer")
_TOPIC_NAMES = ("custom name", "topic name", "name")
_CONFIDENCE = ("model confidence", "confidence", "probability", "prob")
_NUMBERED = re.compile(r"(?i)(?:topic|theta|[tvx])?[ _.]?(\d{1,4})")


@dataclass(frozen=True)
class Choices:
    """What the user says of the file. Whatever is empty is guessed."""

    id: str = ""
    label: str = ""
    kind: str = ""
    is_in_order: bool = False


@dataclass
class OutsideFile:
    """`rows` has `label`, which is null for none, `confidence`, and the file's `id` or `text` if any."""

    rows: pl.DataFrame
    labels: list[str]
    read_from: str
    is_a_guess: bool = False
    """Whether the labels might have been in another column."""


def read_outside(path: Path, choices: Choices) -> OutsideFile:
    expected = [*NAMES["id"], *NAMES["text"], *_PREDICTED, *_TOPICS, *_LABELS, "topic1", "v1"]
    table = read_frame(path, [*expected, *filter(None, (choices.id, choices.label))])
    cells = table.cells
    if table.rejected:
        raise InputError(f"{table.name} has {len(table.rejected):,} rows that cannot be read. Save it again.")
    if cells.is_empty():
        raise InputError(f"{table.name} has no rows.")
    if not table.has_header and cells.row(0) == (numbers := tuple(map(str, range(cells.width)))):
        cells = cells[1:].rename(dict(zip(cells.columns, numbers, strict=True)))  # pandas' own header
    texts = _found(cells, *NAMES["text"])
    ids = _named(cells, choices.id) if choices.id else _found(cells, *NAMES["id"])
    given = _named(cells, choices.label) if choices.label else _found(cells, *_PREDICTED, *_TOPICS)
    rest = cells.drop(each.name for each in (ids, texts) if each is not None)
    if given is None and rest.width == 1:
        given = rest.to_series()
    if given is None and (proportions := _proportions(rest)) is not None:
        found = _largest(proportions)
    elif given is not None or (given := _found(rest, *_LABELS)) is not None:
        found = _one_column(given, rest, choices.kind)
    else:
        raise InputError(f"No column of {table.name} looks like labels or topics. Name it. {_has(cells)}")
    if ids is not None:
        found.rows = found.rows.with_columns(id=ids)
    if texts is not None:
        found.rows = found.rows.with_columns(text=texts)
    found.is_a_guess = not choices.label and rest.width > 1
    return found


def as_ids(written: pl.Series, known: pl.Series) -> pl.Series:
    """Without what R and spreadsheets do to a number, such as 1e+05."""
    odd = written.filter(~written.is_in(known.implode())).drop_nulls().unique()
    return written.replace({each: exact_id(plain_digits(each)) or each for each in odd})


def _one_column(given: pl.Series, cells: pl.DataFrame, kind: str) -> OutsideFile:
    are_topics = kind == "topics" if kind else find_column([given.name], _TOPICS) is not None
    label = given.str.replace(r"^(-?\d+)\.0+$", "$1")
    if are_topics:
        label = label.set(label.str.contains(rf"^{OUTLIER}(_|$)").fill_null(False), None)
    # A language model writes "Sports" here and "sports" there. The commonest spelling stands for all.
    spelt: dict[str, str] = {}
    counts = label.drop_nulls().alias("label").value_counts().sort("count", "label", descending=[True, False])
    names = {each: spelt.setdefault(each.casefold(), each) for each in counts["label"]}
    if not names:
        raise InputError(f"The column “{given.name}” gives no post a label.")
    most = MOST_TOPICS if are_topics else MOST_LABELS
    if len(spelt) > most or max(map(len, names)) > LONGEST_LABEL:
        raise InputError(
            f"The column “{given.name}” looks like free text. It may have {most:,} different values, "
            f"of up to {LONGEST_LABEL} characters."
        )
    if all(re.fullmatch(r"-?\d{1,18}", each) for each in names):
        names = {each: each for each in sorted(names, key=int)}
        if are_topics:
            names = _topic_names(label, cells, list(names))
    sure = _found(cells, *_CONFIDENCE)
    rows = pl.DataFrame({"label": label.replace(names)})
    rows = rows.with_columns(confidence=pl.lit(None, pl.Float32) if sure is None else _numbers(sure))
    return OutsideFile(rows, list(dict.fromkeys(names.values())), f"the column “{given.name}”")


def _topic_names(numbers: pl.Series, cells: pl.DataFrame, order: list[str]) -> dict[str, str]:
    """The file's own, if it has a column with one name for each topic."""
    if (column := _found(cells, *_TOPIC_NAMES)) is not None:
        pairs = (
            pl.DataFrame({"number": numbers, "name": column.str.head(LONGEST_LABEL)}).drop_nulls().unique()
        )
        names = dict(pairs.rows())
        if len(pairs) == len(names) == len(set(names.values())) == len(order):
            return {number: names[number] for number in order}
    return {number: f"Topic {number}" for number in order}


def _proportions(cells: pl.DataFrame) -> pl.DataFrame | None:
    """Columns such as stm's Topic1, Topic2…, or else any whose numbers add up to 1 in each row."""
    numbers = (_numbers(column) for column in cells if column.count())
    shares = pl.DataFrame(
        [
            each
            for each in numbers
            if each.count() == cells[each.name].count() and each.is_between(0, 1.001).all()
        ]
    )
    names = {name: f"Topic {found[1]}" for name in shares.columns if (found := _NUMBERED.fullmatch(name))}
    if len(set(names.values())) == len(names) > 1:
        return shares.select(pl.col(name).alias(topic) for name, topic in names.items())
    if shares.width > 1 and (shares.drop_nulls().sum_horizontal() - 1).abs().lt(0.05).all():
        return shares
    return None


def _largest(proportions: pl.DataFrame) -> OutsideFile:
    table, names = proportions.fill_null(0).to_numpy(), proportions.columns
    rows = pl.DataFrame(
        {"label": pl.Series(names).gather(table.argmax(axis=1)), "confidence": table.max(axis=1)}
    )
    rows = rows.select(pl.when(pl.col("confidence") > 0).then(pl.col(each)) for each in rows.columns)
    return OutsideFile(rows, names, f"the largest of each post's {len(names):,} proportions")


def _numbers(column: pl.Series) -> pl.Series:
    return column.str.replace(",", ".", literal=True).cast(pl.Float32, strict=False).fill_nan(None)


def _found(cells: pl.DataFrame, *names: str) -> pl.Series | None:
    place = find_column(cells.columns, names)
    return None if place is None else cells.to_series(place)


def _named(cells: pl.DataFrame, name: str) -> pl.Series:
    if (column := _found(cells, name)) is None:
        raise InputError(f"The file has no column “{name}”. {_has(cells)}")
    return column


def _has(cells: pl.DataFrame) -> str:
    return f"It has: {', '.join(name[:40] for name in cells.columns[:12])}."
