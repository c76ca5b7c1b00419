"""Cuts a stream of posts into time windows."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from itertools import pairwise

import polars as pl

from topicsite.errors import InputError

MOST_WINDOWS = 100


@dataclass
class Window:
    """From `since` up to but not including `before`, both in UTC as a post filter takes them."""

    since: str
    before: str
    posts: int

    @property
    def filter(self) -> dict[str, str]:
        return {"since": self.since, "before": self.before}


def by_count(times: pl.Series, size: int) -> list[Window]:
    """Windows of `size` posts. Those of one instant stay together, and under half a window joins the last."""
    times = _dated(times)
    return _between(times, times.head(max(1, len(times) - (size - 1) // 2)).gather_every(size))


def by_calendar(times: pl.Series, width: str) -> list[Window]:
    """A window for each day, week or other width that has posts."""
    times = _dated(times)
    return _between(times, times.filter(times.dt.truncate(width).is_first_distinct()))


def _dated(times: pl.Series) -> pl.Series:
    if not times.count():
        raise InputError("Time windows need posts with times, and these have none.")
    return times.drop_nulls().sort().dt.replace_time_zone(None)


def _between(times: pl.Series, firsts: pl.Series) -> list[Window]:
    """Each window runs from its first post to just after its last, so it never reaches outside a filter."""
    starts = times.search_sorted(firsts.unique().sort()).to_list()
    if not 2 <= len(starts) <= MOST_WINDOWS:
        raise InputError(
            f"That makes {len(starts):,} time windows. Choose a size that makes 2 to {MOST_WINDOWS}."
        )
    windows = []
    for start, end in pairwise([*starts, len(times)]):
        last: datetime = times[end - 1]
        windows.append(
            Window(times[start].isoformat(), (last + timedelta(microseconds=1)).isoformat(), end - start)
        )
    return windows
