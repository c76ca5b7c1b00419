"""The type of a further column, guessed from its values, and its values read as that type."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from enum import StrEnum
from functools import partial
from typing import TypedDict

import polars as pl

from annotation.formats.times import utc_time

NOTHING = ("", "NA", "N/A", "#N/A", "NaN", "nan", "NaT", "null", "NULL", "None", "-")
LONGEST_CATEGORY, MOST_CATEGORY_WORDS = 60, 4
# With fewer values, that they all differ says nothing.
ENOUGH_VALUES = 50

_TIME = pl.Datetime("us", "UTC")
_CODE_NAME = re.compile(r"(?:^|[\W_])(?i:id|zip|postcode|fips)$|[a-z]I[dD]$")


class ColumnType(StrEnum):
    CATEGORY = "category"
    NUMBER = "number"
    DATE = "date"
    TEXT = "text"


class Guess(TypedDict):
    """`readings` are those that fit every value so far, so that later values can narrow them."""

    readings: list[str]
    is_text: bool


def _number(pattern: str, kind: type[pl.DataType], marks: Mapping[str, str], cells: pl.Series) -> pl.Series:
    """A zero in front, or more digits than a float holds, marks a code."""
    plain = cells.str.extract(f"^(?:{pattern})$", 0)
    for mark, meant in marks.items():
        plain = plain.str.replace_all(mark, meant, literal=True)
    return plain.cast(kind, strict=False)


def _time(layouts: Sequence[str], cells: pl.Series) -> pl.Series:
    cells = cells.rename("cell").str.replace(r"(\d)T(\d)", "$1 $2").str.replace(r"(?:Z| UTC)$", "+00:00")
    with_year = pl.when(pl.col("cell").str.contains(r"\d{4}")).then("cell")
    read = (
        with_year.str.to_datetime(each, time_unit="us", time_zone="UTC", strict=False) for each in layouts
    )
    return cells.to_frame().select(pl.coalesce(read)).to_series()


def _with_clocks(*days: str) -> list[str]:
    return [day + clock for day in days for clock in ("", " %H:%M", " %H:%M:%S%.f", " %H:%M:%S%.f%#z")]


_WHOLE = r"[+-]?(?:0|[1-9][0-9]{0,14})"
_NUMBERS: dict[str, Callable[[pl.Series], pl.Series]] = {
    "whole": partial(_number, rf"{_WHOLE}(?:\.0+)?", pl.Float64, {}),
    "decimal point": partial(
        _number, rf"(?:{_WHOLE}(?:\.[0-9]+)?|-?\.[0-9]+)(?:[eE][+-]?[0-9]+)?", pl.Float64, {}
    ),
    "thousands": partial(
        _number, rf"(?:{_WHOLE}|-?[1-9][0-9]{{0,2}}(?:,[0-9]{{3}})+)(?:\.[0-9]+)?", pl.Float64, {",": ""}
    ),
    "decimal comma": partial(_number, rf"{_WHOLE}(?:,[0-9]+)?", pl.Float64, {",": "."}),
}
_DATES: dict[str, Callable[[pl.Series], pl.Series]] = {
    "year first": partial(_time, _with_clocks("%Y-%m-%d", "%Y/%m/%d")),
    "twitter": partial(_time, ["%a %b %d %H:%M:%S %z %Y"]),
    "day first": partial(_time, _with_clocks("%d/%m/%Y", "%d.%m.%Y", "%d-%m-%Y")),
    "month first": partial(_time, _with_clocks("%m/%d/%Y")),
}
_READINGS = _NUMBERS | _DATES
_MAY_BE_READ = re.compile(r"[-+.\d]|\w{3} \w{3} \d\d \d")


def learn(guesses: dict[str, Guess], rows: Sequence[Mapping[str, str]]) -> None:
    """Bring the guesses up to date with more rows."""
    for name in {name for row in rows for name in row}:
        if name in guesses and not guesses[name]["readings"]:
            continue
        cells = _filled(pl.Series([row.get(name) for row in rows], dtype=pl.String)).drop_nulls()
        if len(cells):
            distinct = cells.unique()
            earlier = (
                guesses[name]["readings"] if name in guesses else () if _CODE_NAME.search(name) else _READINGS
            )
            guesses[name] = Guess(
                readings=_fitting(earlier, distinct), is_text=_is_text(distinct, len(cells))
            )


def guessed(guess: Guess | None) -> ColumnType:
    readings = guess["readings"] if guess else []
    if any(name in _NUMBERS for name in readings):
        return ColumnType.NUMBER
    # Dates that can be read either way round are left to the user.
    if len(readings) == 1:
        return ColumnType.DATE
    return ColumnType.TEXT if guess and guess["is_text"] else ColumnType.CATEGORY


def typed(cells: pl.Series, kind: ColumnType, guess: Guess | None) -> pl.Series:
    """Null where a cell is empty, or is not of that type. The data type does not depend on the cells."""
    if kind in (ColumnType.TEXT, ColumnType.CATEGORY):
        return cells.replace("", None).cast(pl.Categorical if kind == ColumnType.CATEGORY else pl.String)
    of_kind = _NUMBERS if kind == ColumnType.NUMBER else _DATES
    fitting = [name for name in (guess["readings"] if guess else ()) if name in of_kind]
    filled = _filled(cells)
    values = pl.select(pl.coalesce(of_kind[name](filled) for name in fitting[:1] or of_kind)).to_series()
    if kind == ColumnType.NUMBER:
        values = values if fitting else values.fill_null(filled.cast(pl.Float64, strict=False))
        return values.cast(pl.Int64 if "whole" in fitting else pl.Float64).rename(cells.name)
    if others := {cell: utc_time(cell) for cell in filled.filter(values.is_null()).drop_nulls().unique()}:
        values = values.fill_null(filled.replace_strict(others, default=None, return_dtype=_TIME))
    return values.rename(cells.name)


def _filled(cells: pl.Series) -> pl.Series:
    cells = cells.str.strip_chars()
    return cells.set(cells.is_in(NOTHING).fill_null(False), None)


def _fitting(readings: Iterable[str], cells: pl.Series) -> list[str]:
    if not _MAY_BE_READ.match(cells[0]):
        return []
    readings = list(readings)
    numbers = [name for name in readings if name in _NUMBERS and not _NUMBERS[name](cells).has_nulls()]
    if numbers or cells.str.len_bytes().min() < len("1/1/2024"):  # type: ignore[operator]
        return numbers
    dates = (name for name in readings if name in _DATES)
    return [name for name in dates if not any(_DATES[name](some).has_nulls() for some in (cells[:1], cells))]


def _is_text(distinct: pl.Series, count: int) -> bool:
    is_long = (distinct.str.len_chars() > LONGEST_CATEGORY) | distinct.str.contains("://", literal=True)
    has_phrases = (distinct.str.count_matches(" ") >= MOST_CATEGORY_WORDS).any()
    is_varied = 2 * len(distinct) > count and (count >= ENOUGH_VALUES or has_phrases)
    return is_varied or 2 * is_long.sum() > len(distinct)
