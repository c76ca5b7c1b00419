"""The shares of topics, or of any other categories, over time."""

from typing import Any

import polars as pl

from analysis.figures.timeline import OverTime, Period, counts_of, widths_of
from annotation.datasets.caching import cached_by_files
from annotation.datasets.categories import Categories
from annotation.datasets.charts import bin_link, volume_figure
from annotation.datasets.keys import rows_of
from annotation.datasets.models import Version
from topicsite.exhibits.chart import Chart
from topicsite.exhibits.palette import GREY


class Timeline(OverTime):
    """Dated posts by bin and category, in the bins that hold a post and overlap the period.

    `width` is one of `widths`, or else the usual one.
    """

    def __init__(self, categories: Categories[Any], width: str = "", period: Period = (None, None)) -> None:
        self.categories, self.noun, version = categories, categories.noun, categories.version
        self.span, self.dated, self.undated = _span(categories, version)
        self.widths, usual = _widths(categories, version, period)
        if not self.widths:
            return
        self.width = width if width in self.widths else usual
        counts = _counts(categories, version, self.width, period)
        super().__init__(self.noun, counts, self.width, self.span, self.undated, categories.inputs)

    def volume(self) -> Chart:
        bins = self.bins.select("start", "end", "partial", posts="total")
        bins = bins.with_columns(bin_link(self.categories.url()))
        how_to_read = "What the shares are shares of. In a bin with few posts they say little."
        return Chart("volume", "Posts in each bin", how_to_read, volume_figure(bins, GREY, 190), bins, 260)

    def _links(self, category: Any) -> list[pl.Expr]:
        return [bin_link(self.categories.url(category))]

    def _left_out(self) -> list[str]:
        excluded = self.categories.excluded_count
        note = f"{excluded:,} excluded {'post is' if excluded == 1 else 'posts are'} not counted."
        return [note] * bool(excluded) + super()._left_out()


def _timed(categories: Categories[Any], version: Version) -> pl.DataFrame:
    posts = categories.posts(None)
    return posts.select(categories.noun, version.frame["created_at"].gather(rows_of(version, posts["key"])))


@cached_by_files(64)
def _span(categories: Categories[Any], version: Version) -> tuple[pl.Series, int, int]:
    times = _timed(categories, version)["created_at"]
    return pl.Series([times.min(), times.max()]), times.count(), times.null_count()


@cached_by_files(64)
def _widths(categories: Categories[Any], version: Version, period: Period) -> tuple[dict[str, str], str]:
    return widths_of(_timed(categories, version), period)


@cached_by_files(32)
def _counts(categories: Categories[Any], version: Version, width: str, period: Period) -> pl.DataFrame:
    return counts_of(_timed(categories, version), categories.noun, width, period)
