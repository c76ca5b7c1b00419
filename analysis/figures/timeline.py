"""Categories' posts in bins of time, as lines or as small multiples."""

from collections.abc import Sequence
from datetime import datetime
from typing import Any

import polars as pl

from analysis.figures.named import Named
from annotation.datasets.timeline import WIDTHS, binned, width_for
from topicsite.exhibits.chart import Chart, plain
from topicsite.exhibits.palette import BASE
from topicsite.exhibits.series import Series, lines_figure, panels_figure

USUAL_BINS = 60
MOST_BINS = 400
WHOLE_BIN = 0.95
USUAL_LINES, MOST_LINES, MOST_PANELS = 6, len(BASE), 48
MEASURES = {"share": "Share of posts", "posts": "Posts"}

Period = tuple[datetime | None, datetime | None]
"""From the first time to before the second; None leaves that end open."""


class OverTime:
    """`counts` are those of `counts_of`, `span` the first and last time, `inputs` what a method read."""

    def __init__(
        self,
        noun: str,
        counts: pl.DataFrame,
        width: str,
        span: pl.Series,
        undated: int,
        inputs: Sequence[str],
    ) -> None:
        self.noun, self.counts, self.width, self.span = noun, counts, width, span
        self.undated, self.inputs = undated, inputs
        start, end = pl.col("start"), pl.col("end")
        covered = pl.min_horizontal(end, self.span[1]) - pl.max_horizontal(start, self.span[0])
        self.bins = (
            self.counts.group_by("start", "end")
            .agg(total=pl.sum("posts"))
            .with_columns(partial=covered / (end - start) < WHOLE_BIN)
            .sort("start")
        )

    def cells(self, chosen: Sequence[Named]) -> pl.DataFrame:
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

    def overview(self, categories: Sequence[Named]) -> Chart:
        """The largest categories, at the width of a page."""
        shown = sorted(categories, key=lambda each: -each.size)
        if len(shown) <= USUAL_LINES:
            return self.lines(shown)
        chart = self.panels(shown[: MOST_PANELS // 2], columns=3)
        if len(shown) > MOST_PANELS // 2:
            chart.how_to_read += f" Only the {MOST_PANELS // 2} largest {self.noun}s show."
        return chart

    def lines(self, chosen: Sequence[Named], measure: str = "share") -> Chart:
        series = self._series(chosen, measure)
        return self._chart(lines_figure(series, self._measured(measure), measure == "share"), series, measure)

    def panels(
        self, chosen: Sequence[Named], measure: str = "share", same_scale: bool = False, columns: int = 4
    ) -> Chart:
        series = self._series(chosen, measure)
        panels = [(each.name, [each]) for each in series]
        plot = panels_figure(panels, self._measured(measure), measure == "share", same_scale, columns)
        return self._chart(plot, series, measure)

    def _links(self, category: Any) -> list[pl.Expr]:
        """The column that leads from a point to its posts, on a page."""
        return []

    def _left_out(self) -> list[str]:
        return [f"{self.undated:,} posts have no time and are left out."] * bool(self.undated)

    def _measured(self, measure: str) -> str:
        return f"{MEASURES[measure]} by {WIDTHS[self.width][0]}"

    def _series(self, chosen: Sequence[Named], measure: str) -> list[Series]:
        when = pl.col("start").dt.strftime("%d %b %Y, %H:%M")
        percent = (100 * pl.col("share")).round(1)
        counted = pl.format("<br>{}%: {} of {} posts<br>from {}", percent, "posts", "total", when)
        series = []
        for each, cells in zip(chosen, self.cells(chosen).partition_by(self.noun), strict=True):
            more = {"value": pl.col(measure), "hover": pl.lit(plain(each)) + counted}
            bins = cells.with_columns(*self._links(each), **more)
            series.append(Series(str(each), each.colour, bins))
        return series

    def _chart(self, plot: Any, series: list[Series], measure: str) -> Chart:
        what = "share of all the posts" if measure == "share" else "posts"
        notes = [f"Each {self.noun}'s {what} in each bin ({WIDTHS[self.width][0]}, UTC)."]
        if self.bins["partial"].any():
            notes.append("Hollow points are in bins that the data only partly covers.")
        if (self.bins["end"] != self.bins["start"].shift(-1)).any():
            notes.append("A line breaks where there is no post at all.")
        notes += self._left_out()
        if "time" in self.inputs:
            notes.append(
                f"Time was an input of this method, so {self.noun}s bunch in time partly by construction."
            )
        data = pl.concat(each.bins for each in series).drop("value", "hover")
        title = f"{self.noun.title()}s over time"
        return Chart("shares", title, " ".join(notes), plot, data, 260, "Click a point to read its posts.")


def widths_of(timed: pl.DataFrame, period: Period) -> tuple[dict[str, str], str]:
    """Those on offer, and the usual one. Only bins with a post count, so bursts far apart get fine ones."""
    start, end = binned("1m")
    times = timed.filter(_overlaps(start, end, period))["created_at"]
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


def counts_of(timed: pl.DataFrame, noun: str, width: str, period: Period) -> pl.DataFrame:
    """The `posts` of each category in each bin, from posts with a `created_at` and a number under `noun`."""
    start, end = pl.col("start"), pl.col("end")
    counts = timed.drop_nulls().group_by(binned(width)[0], noun).len("posts")
    return counts.with_columns(end=start.dt.offset_by(width)).filter(_overlaps(start, end, period))


def _overlaps(start: pl.Expr, end: pl.Expr, period: Period) -> pl.Expr:
    since, before = period
    return start.is_not_null() & (end > since if since else True) & (start < before if before else True)
