"""The shares of topics, or of any other categories, over time."""

from typing import Any

import plotly.graph_objects as go
import polars as pl

from annotation.datasets.caching import cached_by_files
from annotation.datasets.categories import Categories, Category
from annotation.datasets.charts import bin_bars, bin_link, volume_figure
from annotation.datasets.keys import rows_of
from annotation.datasets.models import Version
from annotation.datasets.timeline import WIDTHS, binned, width_for, widths_for
from topicsite.exhibits.chart import LEGEND_ABOVE, URL, Chart, axis, figure, named_axis, plain
from topicsite.exhibits.palette import BASE, GREY

USUAL_BINS = 60
MOST_BINS = 200
WHOLE_BIN = 0.95
MOST_ROWS = 80


class Timeline:
    """Dated posts by bin and category. `width` is one of `widths`, or else the usual one."""

    def __init__(self, categories: Categories[Any], width: str = "") -> None:
        self.categories, self.noun = categories, categories.noun
        self.span, self.dated, self.undated = _span(categories, categories.version)
        if not self.dated:
            return
        usual = width_for(self.span, USUAL_BINS)
        self.widths = widths_for(self.span, MOST_BINS) or {usual: WIDTHS[usual][0]}
        self.width = width if width in self.widths else usual
        start, end = pl.col("start"), pl.col("end")
        covered = pl.min_horizontal(end, self.span[1]) - pl.max_horizontal(start, self.span[0])
        self.cells = (
            _counts(categories, categories.version, self.width)
            .with_columns(
                total=pl.col("posts").sum().over("start"), partial=covered / (end - start) < WHOLE_BIN
            )
            .with_columns(share=pl.col("posts") / pl.col("total"))
            .sort("start", self.noun)
        )

    def shares(self, only: Category | None = None) -> Chart:
        """Stacked bars, or with more categories than can be told apart by colour, a row of dots for each."""
        shown = [only] if only else sorted(self.categories.shown, key=lambda each: -each.size)[:MOST_ROWS]
        shown.sort(key=lambda each: each.number)
        cells = [self._cells_of(category) for category in shown]
        if len(shown) <= len(BASE):
            plot, mark = self._bars(shown, cells, only is None), "A bar's height is"
            partial = "Hatched bins are only partly covered by the data."
        else:
            plot, mark = self._dots(shown, cells), "A dot's area is"
            partial = "Hollow dots are in bins that the data only partly covers."
        notes = [
            f"{mark} the {self.noun}'s share of all the posts of a bin ({self.widths[self.width]}, UTC).",
            partial,
        ]
        if not only and len(shown) < len(self.categories.shown):
            notes.append(f"Only the {MOST_ROWS} largest {self.noun}s show.")
        if self.undated:
            notes.append(f"{self.undated:,} posts have no time and are left out.")
        if "time" in self.categories.inputs:
            notes.append(
                f"Time was an input of this method, so {self.noun}s bunch in time partly by construction."
            )
        columns = ["start", "end", "partial", self.noun, "name", "colour", "total", "share", "posts", URL]
        data = pl.concat(cells).select(columns)
        return Chart("shares", f"{self.noun.title()} shares over time", " ".join(notes), plot, data, 500)

    def volume(self) -> Chart:
        bins = self.cells.unique("start", maintain_order=True).select(
            "start", "end", "partial", posts="total"
        )
        bins = bins.with_columns(bin_link(self.categories.url()))
        how_to_read = "What the shares are shares of. In a bin with few posts they say little."
        return Chart("volume", "Posts in each bin", how_to_read, volume_figure(bins, GREY, 190), bins, 500)

    def _cells_of(self, category: Category) -> pl.DataFrame:
        own = self.cells.filter(pl.col(self.noun) == category.number)
        link = bin_link(self.categories.url(category))
        return own.with_columns(link, name=pl.lit(category.name), colour=pl.lit(category.colour))

    def _bars(self, shown: list[Category], cells: list[pl.DataFrame], is_all: bool) -> go.Figure:
        bars = [
            bin_bars(
                own,
                "share",
                category.colour,
                name=plain(category, 32),
                hovertext=_hover(category, own),
                hoverinfo="text",
            )
            for category, own in zip(shown, cells, strict=True)
        ]
        yaxis = axis("Share of the bin's posts", tickformat=".0%", range=[0, 1] if is_all else None)
        return figure(
            *bars, barmode="stack", xaxis={"type": "date"}, yaxis=yaxis, showlegend=True, height=400,
            legend=LEGEND_ABOVE | {"traceorder": "normal"},
        )  # fmt: skip

    def _dots(self, shown: list[Category], cells: list[pl.DataFrame]) -> go.Figure:
        rows = [
            go.Scatter(
                x=(own["start"] + (own["end"] - own["start"]) / 2).to_list(),
                y=[place] * len(own),
                mode="markers",
                marker={
                    "color": category.colour,
                    "size": (own["share"].sqrt() * 22).clip(2).to_list(),
                    "symbol": ["circle-open" if partial else "circle" for partial in own["partial"]],
                    "opacity": 0.9,
                    "line": {"width": 0},
                },
                customdata=own[URL].to_list(),
                hovertext=_hover(category, own),
                hoverinfo="text",
            )
            for place, (category, own) in enumerate(zip(shown, cells, strict=True))
        ]
        yaxis = named_axis("", list(map(str, shown)), range=[len(shown), -1], showgrid=True)
        return figure(
            *rows,
            xaxis={"type": "date", "side": "top"},
            yaxis=yaxis,
            showlegend=False,
            height=80 + 18 * len(shown),
        )


def _hover(category: Category, cells: pl.DataFrame) -> list[str]:
    name = plain(category)
    return [
        f"{name}<br>{share:.1%}: {posts:,} of {total:,} posts<br>from {start:%d %b %Y, %H:%M}"
        for start, posts, total, share in cells.select("start", "posts", "total", "share").iter_rows()
    ]


def _timed(categories: Categories[Any], version: Version) -> pl.DataFrame:
    posts = categories.frame
    return posts.select(categories.noun, version.frame["created_at"].gather(rows_of(version, posts["key"])))


@cached_by_files(64)
def _span(categories: Categories[Any], version: Version) -> tuple[pl.Series, int, int]:
    times = _timed(categories, version)["created_at"]
    return pl.Series([times.min(), times.max()]), times.count(), times.null_count()


@cached_by_files(64)
def _counts(categories: Categories[Any], version: Version, width: str) -> pl.DataFrame:
    return _timed(categories, version).drop_nulls().group_by(*binned(width), categories.noun).len("posts")
