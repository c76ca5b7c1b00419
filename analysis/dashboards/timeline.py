"""A run's topics over time."""

from functools import lru_cache

import plotly.graph_objects as go
import polars as pl

from analysis.dashboards.drawing import bin_bars, bin_link, titled
from analysis.runs.models import Run
from analysis.runs.results import fitted
from analysis.runs.topics import MergedTopic, Topics
from annotation.datasets.keys import rows_of
from annotation.datasets.timeline import WIDTHS, binned, width_for
from topicsite.exhibits.chart import URL, Chart, figure, named_axis, plain
from topicsite.exhibits.palette import BASE, GREY

USUAL_BINS = 60
MOST_BINS = 200
WHOLE_BIN = 0.95
MOST_ROWS = 80


class Timeline:
    """A run's dated posts by bin and topic. `width` is one of `widths`, or else the usual one."""

    def __init__(self, topics: Topics, width: str = "") -> None:
        self.topics, self.run = topics, topics.run
        stored = self.run.file, self.run.version.posts_file
        self.span, self.dated = _span(self.run, stored)
        if not self.dated:
            return
        names = list(WIDTHS)
        finest, coarsest = (names.index(width_for(self.span, bins)) for bins in (MOST_BINS, 2))
        self.widths = {name: WIDTHS[name][0] for name in names[finest : coarsest + 1]}
        self.width = width if width in self.widths else width_for(self.span, USUAL_BINS)
        counts = _counts(self.run, stored, self.width)
        merged = counts.with_columns(topic=topics.head_of[counts["topic"].to_numpy()])
        start, end = pl.col("start"), pl.col("end")
        covered = pl.min_horizontal(end, self.span[1]) - pl.max_horizontal(start, self.span[0])
        self.cells = (
            merged.group_by("start", "end", "topic")
            .agg(posts=pl.col("len").sum())
            .with_columns(
                total=pl.col("posts").sum().over("start"), partial=covered / (end - start) < WHOLE_BIN
            )
            .with_columns(share=pl.col("posts") / pl.col("total"))
            .sort("start", "topic")
        )

    def shares(self, only: MergedTopic | None = None) -> Chart:
        """Stacked bars, or with more topics than can be told apart by colour, a row of dots for each."""
        shown = [only] if only else sorted(self.topics.shown, key=lambda topic: -topic.size)[:MOST_ROWS]
        shown.sort(key=lambda topic: topic.number)
        cells = [self._cells_of(topic) for topic in shown]
        if len(shown) <= len(BASE):
            plot, mark = self._bars(shown, cells, only is None), "A bar's height is"
            partial = "Hatched bins are only partly covered by the data."
        else:
            plot, mark = self._dots(shown, cells), "A dot's area is"
            partial = "Hollow dots are in bins that the data only partly covers."
        notes = [
            f"{mark} the topic's share of all the posts of a bin ({self.widths[self.width]}, UTC).",
            partial,
        ]
        if not only and len(shown) < len(self.topics.shown):
            notes.append(f"Only the {MOST_ROWS} largest topics show.")
        if self.dated < self.run.post_count:
            notes.append(f"{self.run.post_count - self.dated:,} posts have no time and are left out.")
        if "time" in self.run.inputs:
            notes.append("Time was an input of this method, so topics bunch in time partly by construction.")
        columns = ["start", "end", "partial", "topic", "name", "colour", "total", "share", "posts", URL]
        data = pl.concat(cells).select(columns)
        return Chart("shares", "Topic shares over time", " ".join(notes), plot, data, 500)

    def volume(self) -> Chart:
        bins = self.cells.unique("start", maintain_order=True).select(
            "start", "end", "partial", posts="total"
        )
        bins = bins.with_columns(bin_link(self.run.posts_url()))
        bars = bin_bars(bins, "posts", GREY, hovertemplate="%{y:,} posts from %{x}<extra></extra>")
        how_to_read = "What the shares are shares of. In a bin with few posts they say little."
        plot = figure(bars, xaxis={"type": "date"}, yaxis=titled("Posts"), height=190)
        return Chart("volume", "Posts in each bin", how_to_read, plot, bins, 500)

    def _cells_of(self, topic: MergedTopic) -> pl.DataFrame:
        own = self.cells.filter(pl.col("topic") == topic.number)
        link = bin_link(self.run.posts_url(topic=topic.number))
        return own.with_columns(link, name=pl.lit(topic.name), colour=pl.lit(topic.colour))

    def _bars(self, shown: list[MergedTopic], cells: list[pl.DataFrame], is_all: bool) -> go.Figure:
        bars = [
            bin_bars(
                own,
                "share",
                topic.colour,
                name=plain(topic, 32),
                hovertext=_hover(topic, own),
                hoverinfo="text",
            )
            for topic, own in zip(shown, cells, strict=True)
        ]
        yaxis = titled("Share of the bin's posts", tickformat=".0%", range=[0, 1] if is_all else None)
        return figure(
            *bars, barmode="stack", xaxis={"type": "date"}, yaxis=yaxis, showlegend=True, height=400,
            legend={"orientation": "h", "y": 1.02, "yanchor": "bottom", "traceorder": "normal"},
        )  # fmt: skip

    def _dots(self, shown: list[MergedTopic], cells: list[pl.DataFrame]) -> go.Figure:
        rows = [
            go.Scatter(
                x=(own["start"] + (own["end"] - own["start"]) / 2).to_list(),
                y=[place] * len(own),
                mode="markers",
                marker={
                    "color": topic.colour,
                    "size": (own["share"].sqrt() * 22).clip(2).to_list(),
                    "symbol": ["circle-open" if partial else "circle" for partial in own["partial"]],
                    "opacity": 0.9,
                    "line": {"width": 0},
                },
                customdata=own[URL].to_list(),
                hovertext=_hover(topic, own),
                hoverinfo="text",
            )
            for place, (topic, own) in enumerate(zip(shown, cells, strict=True))
        ]
        yaxis = named_axis("", list(map(str, shown)), range=[len(shown), -1], showgrid=True)
        return figure(
            *rows,
            xaxis={"type": "date", "side": "top"},
            yaxis=yaxis,
            showlegend=False,
            height=80 + 18 * len(shown),
        )


def _hover(topic: MergedTopic, cells: pl.DataFrame) -> list[str]:
    name = plain(topic)
    return [
        f"{name}<br>{share:.1%}: {posts:,} of {total:,} posts<br>from {start:%d %b %Y, %H:%M}"
        for start, posts, total, share in cells.select("start", "posts", "total", "share").iter_rows()
    ]


def _dated(run: Run) -> pl.DataFrame:
    posts = fitted(run.file)
    times = run.version.frame["created_at"].gather(rows_of(run.version, posts["key"]))
    return posts.with_columns(times).drop_nulls("created_at")


@lru_cache(maxsize=64)
def _span(run: Run, _files: tuple[str, str]) -> tuple[pl.Series, int]:
    times = _dated(run)["created_at"]
    return pl.Series([times.min(), times.max()]), len(times)


@lru_cache(maxsize=64)
def _counts(run: Run, _files: tuple[str, str], width: str) -> pl.DataFrame:
    return _dated(run).group_by(*binned(width), "topic").len()
