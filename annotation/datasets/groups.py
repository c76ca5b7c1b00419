"""A column split into groups, each with the search for its posts: for strata and for findings."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import polars as pl
from numpy.typing import NDArray

from annotation.datasets import columns
from annotation.datasets.caching import cached_by_files
from annotation.datasets.column_types import ColumnType
from annotation.datasets.models import Version
from annotation.datasets.query import comparing, lacking
from topicsite.errors import InputError

BINS = 4
MOST_PERIODS = 31
NO_VALUE = "(no value)"


@dataclass(frozen=True)
class Group:
    """`term` is the search for just its posts."""

    name: str
    term: str
    size: int
    is_missing: bool = False


@dataclass(frozen=True, eq=False)
class Groups:
    """`numbers` has, for each row of the version's frame, its place in `groups`. Do not change it."""

    title: str
    groups: list[Group]
    numbers: NDArray[np.int32]


def groupable(version: Version) -> dict[str, str]:
    """The title of each column that makes groups, by its name."""
    absent = {"created_at", *(() if version.profile["labelled"] else ("label",))}
    return {
        name: each.title
        for name, each in columns.searchable(version).items()
        if each.type != ColumnType.TEXT and not (each.is_built_in and name in absent)
    }


def grouped(version: Version, name: str, bins: int = BINS, edges: Sequence[float] = ()) -> Groups:
    """Categories come largest first, and bins in their order. Posts with no value make the last group.

    Numbers are cut at the `edges`, each the least of its bin, or else into at most `bins` of about equal
    size. Dates go by day, month or year. Excluded posts count too, so that no exclusion moves a bin.
    """
    if name not in (known := columns.searchable(version)):
        raise InputError(f"There is no column “{name}”.")
    return _grouped(version, known[name], columns.state(version, known[name]), bins, tuple(edges))


@cached_by_files(16)
def _grouped(
    version: Version, column: columns.Column, _state: object, bins: int, edges: tuple[float, ...]
) -> Groups:
    values = columns.values_of(version, column).rename("value")
    if column.type == ColumnType.NUMBER:
        named, places = _bins(column.name, values, bins, edges)
    else:
        named, places = _categories(column.name, values)
    numbers = places.fill_null(len(named)).cast(pl.Int32).to_numpy()
    *sizes, missing = np.bincount(numbers, minlength=len(named) + 1).tolist()
    groups = [Group(*each, size) for each, size in zip(named, sizes, strict=True)]
    groups += [Group(NO_VALUE, lacking(column.name), missing, is_missing=True)] * bool(missing)
    return Groups(column.title, groups, numbers)


def _categories(name: str, values: pl.Series) -> tuple[list[tuple[str, str]], pl.Series]:
    if values.dtype == pl.Datetime:
        for unit, layout in (("1d", "%Y-%m-%d"), ("1mo", "%Y-%m"), ("1y", "%Y")):  # noqa: B007
            if (periods := values.dt.truncate(unit)).drop_nulls().n_unique() <= MOST_PERIODS:
                break
        values, distinct = periods, periods.drop_nulls().unique().sort()
        names = distinct.dt.strftime(layout)
    else:
        values = values.cast(pl.String)
        counts = values.drop_nulls().value_counts().sort("count", "value", descending=[True, False])
        names = distinct = counts["value"]
    places = values.replace_strict(distinct, np.arange(len(distinct)), default=None, return_dtype=pl.Int32)
    return [(each, comparing(name, "=", each)) for each in names], places


def _bins(
    name: str, values: pl.Series, bins: int, edges: Sequence[float]
) -> tuple[list[tuple[str, str]], pl.Series]:
    known = np.sort(values.drop_nulls().to_numpy())
    if not len(known):
        return [], values
    cuts = sorted(set(edges)) if edges else _even_cuts(known, bins)
    named = []
    for low, high in pairwise([None, *cuts, None]):
        ends = [(sign, _written(end)) for sign, end in ((">=", low), ("<", high)) if end is not None]
        term = " AND ".join(comparing(name, *end) for end in ends)
        start, stop = np.searchsorted(
            known, [-np.inf if low is None else low, np.inf if high is None else high]
        )
        if edges:
            title = " to ".join(end if sign == ">=" else f"under {end}" for sign, end in ends)
            title += " or more" * (high is None)
        else:
            title = " to ".join(dict.fromkeys(map(_written, known[[start, stop - 1]])))
        named.append((title, term or comparing(name, ">=", _written(known[0]))))
    places = pl.Series(np.searchsorted(cuts, values.fill_null(0).to_numpy(), side="right"))
    return named, places.set(values.is_null(), None)


def _even_cuts(known: NDArray[np.number], bins: int) -> list[float]:
    """Equal values stay together, and the other bins share what is left: most posts have no like at all."""
    if len(distinct := np.unique(known)) <= bins:
        return distinct[1:].tolist()
    cuts: list[float] = []
    start = 0
    for left in range(bins, 1, -1):
        last = start + max((len(known) - start) // left, 1) - 1
        start = int(np.searchsorted(known, known[last], side="right"))
        if start == len(known):
            start = int(np.searchsorted(known, known[last]))
            return sorted({*cuts, known[start].item()} - {known[0].item()})
        cuts.append(known[start].item())
    return cuts


def _written(number: float) -> str:
    return repr(float(number)).removesuffix(".0")
