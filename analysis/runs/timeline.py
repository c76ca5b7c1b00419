"""The shares of topics, or of any other categories, over time."""

from collections.abc import Sequence
from datetime import datetime
from typing import Any

import polars as pl

from annotation.datasets.caching import cached_by_files
from annotation.datasets.categories import Categories, Category
from annotation.datasets.charts import bin_link, volume_figure
from annotation.datasets.keys import rows_of
from annotation.datasets.models import Version
from annotation.datasets.timeline import WIDTHS, binned, width_for
from topicsite.exhibits.chart import Chart, plain
from topicsite.exhibits.palette import BASE, GREY
from topicsite.exhibits.series import Series, lines_figure, panels_figure

USUAL_BINS = 60
MOST_BINS = 400
WHOLE_BIN = 0.95
USUAL_LINES, MOST_LINES, MOST_PANELS = 6, len(BASE), 48
MEASURES = {"share": "Share of posts", "posts": "Posts"}

Period = tuple[datetime | None, datetime | None]
"""From the first time to before the second; None leaves that end open."""


class Timeline:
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
        self.counts = _counts(categories, version, self.width, period)
        start, end = pl.col("start"), pl.col("end")
        covered = pl.min_horizontal(end, self.span[1]) - pl.max_horizontal(start, self.span[0])
        self.bins = (
            self.counts.group_by("start", "end")
            .agg(total=pl.sum("posts"))
            .with_columns(partial=covered / (end - start) < WHOLE_BIN)
            .sort("start")
        )

    def cells(self, chosen: Sequence[Category]) -> pl.DataFrame:
        """A row for each of these categories in each bin."""
        named = pl.DataFrame(
            [(each.number, each.name, each.colour) for each in chosen],
            {self.noun: self.counts.schema[self.noun], "name": pl.String, "colour": pl.String},
            orient="row",
        )
        posts = pl.col("posts").fill_null(0)
        return (
            named.join(self.bins, how="cross", maintain_order="left_right")
            .join(self.counts.drop("end"), on=["start", self.noun], how="left", maintain_order="left")
            .select(
                "start", "end", "partial", *named.columns, "total", share=posts / pl.col("total"), posts=posts
            )
        )

    def shares(self) -> Chart:
        """The largest categories, at the width of a page."""
        shown = sorted(self.categories.shown, key=lambda each: -each.size)
        if len(shown) <= USUAL_LINES:
            return self.lines(shown)
        chart = self.panels(shown[: MOST_PANELS // 2], columns=3)
        if len(shown) > MOST_PANELS // 2:
            chart.how_to_read += f" Only the {MOST_PANELS // 2} largest {self.noun}s show."
        return chart

    def lines(self, chosen: Sequence[Category], measure: str = "share") -> Chart:
        series = self._series(chosen, measure)
        return self._chart(lines_figure(series, self._measured(measure), measure == "share"), series, measure)

    def panels(
        self, chosen: Sequence[Category], measure: str = "share", same_scale: bool = False, columns: int = 4
    ) -> Chart:
        series = self._series(chosen, measure)
        panels = [(each.name, [each]) for each in series]
        plot = panels_figure(panels, self._measured(measure), measure == "share", same_scale, columns)
        return self._chart(plot, series, measure)

    def volume(self) -> Chart:
        bins = self.bins.select("start", "end", "partial", posts="total")
        bins = bins.with_columns(bin_link(self.categories.url()))
        how_to_read = "What the shares are shares of. In a bin with few posts they say little."
        return Chart("volume", "Posts in each bin", how_to_read, volume_figure(bins, GREY, 190), bins, 260)

    def _measured(self, measure: str) -> str:
        return f"{MEASURES[measure]} by {self.widths[self.width]}"

    def _series(self, chosen: Sequence[Category], measure: str) -> list[Series]:
        when = pl.col("start").dt.strftime("%d %b %Y, %H:%M")
        percent = (100 * pl.col("share")).round(1)
        counted = pl.format("<br>{}%: {} of {} posts<br>from {}", percent, "posts", "total", when)
        series = []
        for each, cells in zip(chosen, self.cells(chosen).partition_by(self.noun), strict=True):
            more = {"value": pl.col(measure), "hover": pl.lit(plain(each)) + counted}
            bins = cells.with_columns(bin_link(self.categories.url(each)), **more)
            series.append(Series(str(each), each.colour, bins))
        return series

    def _chart(self, plot: Any, series: list[Series], measure: str) -> Chart:
        what = "share of all the posts" if measure == "share" else "posts"
        notes = [f"Each {self.noun}'s {what} in each bin ({self.widths[self.width]}, UTC)."]
        if self.bins["partial"].any():
            notes.append("Hollow points are in bins that the data only partly covers.")
        if (self.bins["end"] != self.bins["start"].shift(-1)).any():
            notes.append("A line breaks where there is no post at all.")
        if left_out := self.categories.excluded_count:
            notes.append(f"{left_out:,} excluded posts are not counted.")
        if self.undated:
            notes.append(f"{self.undated:,} posts have no time and are left out.")
        if "time" in self.categories.inputs:
            notes.append(
                f"Time was an input of this method, so {self.noun}s bunch in time partly by construction."
            )
        data = pl.concat(each.bins for each in series).drop("value", "hover")
        title = f"{self.noun.title()}s over time"
        return Chart("shares", title, " ".join(notes), plot, data, 260, "Click a point to read its posts.")


def _timed(categories: Categories[Any], version: Version) -> pl.DataFrame:
    posts = categories.posts(None)
    return posts.select(categories.noun, version.frame["created_at"].gather(rows_of(version, posts["key"])))


def _overlaps(start: pl.Expr, end: pl.Expr, period: Period) -> pl.Expr:
    since, before = period
    return start.is_not_null() & (end > since if since else True) & (start < before if before else True)


@cached_by_files(64)
def _span(categories: Categories[Any], version: Version) -> tuple[pl.Series, int, int]:
    times = _timed(categories, version)["created_at"]
    return pl.Series([times.min(), times.max()]), times.count(), times.null_count()


@cached_by_files(64)
def _widths(categories: Categories[Any], version: Version, period: Period) -> tuple[dict[str, str], str]:
    """Those on offer, and the usual one. Only bins with a post count, so bursts far apart get fine ones."""
    start, end = binned("1m")
    times = _timed(categories, version).filter(_overlaps(start, end, period))["created_at"]
    if times.is_empty():
        return {}, ""
    usual, offered = width_for(times, USUAL_BINS), {}
    for width in reversed(WIDTHS):
        bins = times.dt.truncate(width).n_unique()
        if width == usual or 1 < bins <= MOST_BINS:
            offered[width] = WIDTHS[width][0]
        elif bins > MOST_BINS and usual in offered:
            break
    return dict(reversed(offered.items())), usual


@cached_by_files(32)
def _counts(categories: Categories[Any], version: Version, width: str, period: Period) -> pl.DataFrame:
    start, end = pl.col("start"), pl.col("end")
    timed = _timed(categories, version).drop_nulls()
    counts = timed.group_by(binned(width)[0], categories.noun).len("posts")
    return counts.with_columns(end=start.dt.offset_by(width)).filter(_overlaps(start, end, period))
