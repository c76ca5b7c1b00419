"""Which values of a column meet a part of a search, such as `upvotes>100`."""

import re
from datetime import UTC, datetime, timedelta
from typing import Any

import polars as pl

from annotation.datasets.column_types import ColumnType
from annotation.datasets.columns import Column
from annotation.datasets.query import Comparison
from annotation.datasets.search import folded
from topicsite.errors import InputError

_NUMBER = re.compile(r"[+-]?(?:(?:\d+|\d{1,3}(?:,\d{3})+)(?:\.\d+)?|\.\d+)(?:[eE][+-]?\d+)?")
_PERIOD = re.compile(r"(\d{4})(?:-(\d\d)(?:-(\d\d))?)?")
_VALUE = pl.col("value")


def condition(part: Comparison, column: Column) -> pl.Expr:
    """An expression about `value`. An InputError says why the column cannot be compared so."""
    if part.is_prefix and not part.value and part.operator in (":", "="):
        return _VALUE.is_not_null()
    if part.operator == "!=":
        return ~condition(Comparison(part.column, "=", part.value, part.is_prefix), column)
    if column.type in (ColumnType.NUMBER, ColumnType.DATE):
        return _ordered(part, column)
    if part.operator not in (":", "="):
        raise InputError(
            f"“{column.name}” is no column of numbers or dates, so {part.operator} does not apply to it. "
            "Its type can be changed under Columns."
        )
    value, wanted = _VALUE.cast(pl.String), pl.lit(part.value)
    if part.operator == ":":
        value, wanted = folded(value).str.strip_chars(), folded(wanted).str.strip_chars()
        if column.type == ColumnType.TEXT:
            return value.str.contains(wanted, literal=True)
    return value.str.starts_with(wanted) if part.is_prefix else value == wanted


def meeting(part: Comparison, column: Column, values: pl.Series) -> pl.Series:
    table, wanted = values.to_frame("value"), condition(part, column)
    if values.dtype == pl.Categorical:
        # Folding is slow, so each category is tried once.
        wanted = _VALUE.is_in(table.unique().filter(wanted).to_series().implode())
    return table.select(wanted.fill_null(False)).to_series()


def _ordered(part: Comparison, column: Column) -> pl.Expr:
    def span(written: str) -> tuple[Any, Any]:
        try:
            if part.is_prefix:
                raise ValueError
            return _period(written) if column.type == ColumnType.DATE else _number(written)
        except (ValueError, OverflowError):
            like = (
                "2024-03-31, 2024-03 or 2024-03-31T14:30" if column.type == ColumnType.DATE else "100 or 2.5"
            )
            typed = written[:40] + "*" * part.is_prefix
            raise InputError(
                f"“{column.name}” holds {column.type}s, and “{typed}” is none. Write it like {like}."
            ) from None

    if part.operator in (":", "="):
        low, dots, high = part.value.partition("..")
        if not (dots and (low or high)):
            first, last = map(pl.lit, span(part.value))
            return _VALUE.is_between(first, last)
        if not (low and high):
            return span(low)[0] <= _VALUE if low else span(high)[1] >= _VALUE
        if span(low)[0] > span(high)[1]:
            raise InputError(f"The range {part.value} runs backwards. Write {high}..{low}.")
        return _VALUE.is_between(span(low)[0], span(high)[1])
    first, last = span(part.value)
    sides = {">": _VALUE.gt(last), ">=": _VALUE.ge(first), "<": _VALUE.lt(first), "<=": _VALUE.le(last)}
    return sides[part.operator]


def _number(written: str) -> tuple[float, float]:
    if not _NUMBER.fullmatch(written):
        raise ValueError
    number = float(written.replace(",", ""))
    return number, number


def _period(written: str) -> tuple[datetime, datetime]:
    """The first and last moment of a year, month or day in UTC. A time is one moment."""
    if not (found := _PERIOD.fullmatch(written)):
        moment = datetime.fromisoformat(written)
        moment = moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)
        return moment, moment
    year, month, day = found.groups()
    start = datetime(int(year), int(month or 1), int(day or 1), tzinfo=UTC)
    after = start + timedelta(days=1 if day else 31 if month else 366)
    return start, (after if day else after.replace(day=1)) - timedelta(microseconds=1)
