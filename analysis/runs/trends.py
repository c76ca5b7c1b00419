"""Each category's share over time, small enough to stand beside its name."""

import re
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from analysis.runs.timeline import Timeline
from annotation.datasets.categories import Categories, Category
from annotation.datasets.timeline import WIDTHS

FEWEST_IN_A_PEAK = 5
DATES = {"1y": "%Y", "1mo": "%b %Y", "1w": "%d %b %Y", "1d": "%d %b %Y"}
TIMES = "%d %b %Y, %H:%M"


@dataclass
class Trend:
    points: str
    """An SVG line in a box of 100 by 100."""
    first: str
    last: str
    peak: str
    """The bin where it stands out beyond chance, or nothing."""
    highest: float
    """Its share of the bin where the line is highest."""


class Trends:
    def __init__(self, categories: Categories[Any]) -> None:
        timeline = Timeline(categories)
        self.exist = bool(timeline.dated) and len(timeline.bins) > 1
        if not self.exist:
            return
        starts, self.totals = timeline.bins["start"], timeline.bins["total"].to_numpy()
        self.unit = WIDTHS[timeline.width][0]
        self.names = starts.dt.strftime(DATES.get(timeline.width, TIMES)).str.strip_prefix("0").to_list()
        every = pl.datetime_range(starts[0], starts[-1], timeline.width, eager=True).cast(starts.dtype)
        self.places, self.x = every.search_sorted(starts).to_numpy(), np.linspace(0, 100, len(every)).round(1)
        self.counts = np.zeros((categories.count + 1, len(starts)))
        cells = timeline.counts
        self.counts[cells[categories.noun], starts.search_sorted(cells["start"])] = cells["posts"]

    def of(self, category: Category) -> Trend | None:
        if not self.exist or not (posts := self.counts[category.number]).any():
            return None
        # One post of a bin's two is no spike, so a bin counts as at least half as full as the mean one.
        shares = posts / np.maximum(self.totals, self.totals.mean() / 2)
        y = np.full(len(self.x), 100)
        y[self.places] = 100 - (100 * shares / shares.max()).round()
        top = int(shares.argmax())
        expected = self.totals[top] * posts.sum() / self.totals.sum()
        is_peak = posts[top] >= max(FEWEST_IN_A_PEAK, 2 * expected, expected + 5 * expected**0.5)
        points = " ".join(
            f"{across:g},{down}" for across, down in zip(self.x.tolist(), y.tolist(), strict=True)
        )
        # Beside an hour there is no room for the year, which the ends have.
        peak = re.sub(r" \d+,", ",", self.names[top]) if is_peak else ""
        return Trend(points, self.names[0], self.names[-1], peak, float(posts[top] / self.totals[top]))
