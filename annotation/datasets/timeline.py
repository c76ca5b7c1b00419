"""Cuts a span of time into bins that people can name."""

from datetime import timedelta

import polars as pl

# Polars' name for each width, its name in words, and about how long it is.
WIDTHS = {
    "1m": ("minute", timedelta(minutes=1)),
    "5m": ("5 minutes", timedelta(minutes=5)),
    "15m": ("15 minutes", timedelta(minutes=15)),
    "1h": ("hour", timedelta(hours=1)),
    "6h": ("6 hours", timedelta(hours=6)),
    "1d": ("day", timedelta(days=1)),
    "1w": ("week", timedelta(weeks=1)),
    "1mo": ("month", timedelta(days=30)),
    "1y": ("year", timedelta(days=365)),
}


def width_for(times: pl.Series, most_bins: int) -> str:
    """The narrowest width that covers the times in at most that many bins."""
    span = times.max() - times.min()  # type: ignore[operator]
    return next((name for name, (_, length) in WIDTHS.items() if span <= most_bins * length), "1y")  # type: ignore[operator]


def widths_for(times: pl.Series, most_bins: int) -> dict[str, str]:
    """The widths, in words too, that cut the times into more than one bin and not into too many."""
    if times.is_empty():
        return {}
    names, ends = list(WIDTHS), pl.Series([times.min(), times.max()])
    fitting = names[names.index(width_for(times, most_bins)) :]
    return {name: WIDTHS[name][0] for name in fitting if ends.dt.truncate(name).n_unique() > 1}


def binned(width: str) -> list[pl.Expr]:
    """The `start` and `end` of the bin that each post's `created_at` falls in."""
    start = pl.col("created_at").dt.truncate(width)
    return [start.alias("start"), start.dt.offset_by(width).alias("end")]
