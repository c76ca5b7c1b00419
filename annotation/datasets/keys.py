"""Finds posts by their keys. A dataset's keys lie close together, so an array does what a join would."""

import numpy as np
import polars as pl
from numpy.typing import NDArray

from annotation.datasets.caching import cached_by_files
from annotation.datasets.models import Version

ABSENT = -1


class Lookup:
    """Gives each key's value, which is its place among the keys unless `values` says otherwise."""

    def __init__(self, keys: pl.Series, values: pl.Series | None = None) -> None:
        known = keys.cast(pl.Int64).to_numpy()
        self._before_first = int(known.min()) - 1 if len(known) else 0
        self._values = np.full(int(known.max(initial=0)) - self._before_first + 2, ABSENT, np.int32)
        self._values[known - self._before_first] = np.arange(len(known)) if values is None else values

    def __call__(self, keys: pl.Series) -> NDArray[np.int32]:
        return self._values.take(keys.cast(pl.Int64).to_numpy() - self._before_first, mode="clip")


def is_among(keys: pl.Series, others: pl.Series) -> NDArray[np.bool_]:
    return Lookup(others)(keys) != ABSENT


def rows_of(version: Version, keys: pl.Series) -> NDArray[np.int32]:
    """Each key's row in the version's frame, or `ABSENT` for a post that it lacks."""
    return _rows(version)(keys)


def rows_with(version: Version, keys: pl.Series) -> NDArray[np.intp]:
    """The rows of the version's frame that have one of these keys, oldest first."""
    is_wanted = np.zeros(version.post_count + 1, bool)
    is_wanted[rows_of(version, keys)] = True
    return np.flatnonzero(is_wanted[:ABSENT])


@cached_by_files(8)
def _rows(version: Version) -> Lookup:
    return Lookup(version.frame["key"])
