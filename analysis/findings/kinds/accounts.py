"""Who writes most of each category."""

import numpy as np
import plotly.graph_objects as go
import polars as pl
from numpy.typing import NDArray

from analysis.figures.dots import MOST_ROWS, dot_figure, value_axis
from analysis.figures.words import share
from analysis.findings.counting import Counted
from analysis.findings.drawing import PLOT_WIDTH, largest, spoken_of
from analysis.findings.finding import Finding, cell
from annotation.datasets.caching import cached_by_files
from annotation.datasets.models import Version
from annotation.datasets.query import naming
from annotation.stats.clusters import author_numbers
from topicsite.errors import InputError
from topicsite.exhibits.chart import OPENS_BAR, Chart, plain
from topicsite.exhibits.table import Cell, Table

# Each rank's name, the colour of its bar, and that of the name on it.
RANKS = (("First", "#0072b2", "#ffffff"), ("Second", "#80b8d8", "#1b1f24"), ("Third", "#cce3f0", "#1b1f24"))


def accounts(counted: Counted) -> Finding:
    found = _Accounts(counted)
    drawn, note = largest(counted, found.ranked, found.sizes)
    xaxis = value_axis(f"Share of the {counted.noun}'s posts (%)")
    plot = dot_figure(
        [counted.shown[place].name for place in drawn],
        [found.bars(drawn, rank) for rank in range(len(RANKS))],
        xaxis,
        row_height=24,
        barmode="stack",
        bargap=0.25,
        uniformtext={"mode": "hide", "minsize": 10},
    ).update_yaxes(showgrid=False)
    table = found.table()
    chart = Chart("accounts", table.title, table.how_to_read + note, plot, table.data, PLOT_WIDTH, OPENS_BAR)

    sizes, leaders = found.sizes, found.leaders
    large, among = spoken_of(counted, drawn, len(found.ranked), sizes)
    firsts = np.array([leaders[place][0][1] / sizes[place] for place in large])
    top = large[int(firsts.argmax())]
    author, count = leaders[top][0]
    sentence = (
        f"The busiest account writes {share(np.median(firsts))} of the median {counted.noun}{among}, and at "
        f"most {share(firsts.max())}: {author} wrote {count:,} of the {sizes[top]:,} posts of "
        f"“{counted.shown[top].name}”."
    )
    figures = sizes, [count for place in found.ranked for _, count in leaders[place]]
    links = [(author, found.url(top, author))]
    return Finding(
        sentence,
        links,
        chart,
        table,
        figures,
        has_more_rows=len(found.ranked) > MOST_ROWS,
        singled_out=[counted.shown[top]],
    )


class _Accounts:
    """By a category's place: its `leaders` with their posts, and how many `writers` it has."""

    def __init__(self, counted: Counted) -> None:
        self.counted, self.sizes = (
            counted,
            np.bincount(counted.places + 1, minlength=len(counted.shown) + 1)[1:],
        )
        posts = pl.DataFrame(
            {"place": counted.places, "author": _authors(counted.version)[counted.rows], "row": counted.rows}
        )
        written = posts.filter(pl.col("place") >= 0, pl.col("author") >= 0).group_by("place", "author")
        ranked = written.agg(pl.len(), pl.col("row").min()).sort("len", "row", descending=[True, False])
        if ranked.is_empty():
            raise InputError("These posts have no authors, so no account leads.")
        self.writers = dict(ranked["place"].value_counts().rows())
        self.leaders: dict[int, list[tuple[str, int]]] = {}
        names = counted.version.frame["author"]
        for place, _, count, row in ranked.group_by("place").head(len(RANKS)).rows():
            self.leaders.setdefault(place, []).append((names[row], count))
        held = {
            place: sum(count for _, count in own) / self.sizes[place] for place, own in self.leaders.items()
        }
        self.ranked = sorted(held, key=lambda place: (-held[place], place))

    def url(self, place: int, author: str) -> str:
        return self.counted.question.posts_url(self.counted.shown[place], naming("from:", author.lower()))

    def table(self) -> Table:
        noun, rows = self.counted.noun, []
        columns = [noun.title(), "Posts", "Accounts"]
        columns += [name for rank, *_ in RANKS for name in (rank, f"{rank}'s share")]
        for place in self.ranked:
            category, size = self.counted.shown[place], int(self.sizes[place])
            url = self.counted.question.posts_url(category)
            row = [Cell(category.name, colour=category.colour), Cell(size, url), Cell(self.writers[place])]
            for author, count in self.leaders[place]:
                row += [Cell(author), cell(count / size, share, self.url(place, author))]
            rows.append(row + [Cell(None)] * (len(columns) - len(row)))
        how_to_read = (
            f"The share of a {noun}'s posts by its three busiest accounts. Where it is large, the {noun} "
            "is a "
            "few voices. These are counts, with no interval."
        )
        return Table("accounts-table", f"Each {noun}'s leading accounts", how_to_read, columns, rows)

    def bars(self, drawn: list[int], rank: int) -> go.Bar:
        name, shade, ink = RANKS[rank]
        rows = [row for row, place in enumerate(drawn) if len(self.leaders[place]) > rank]
        own = [(drawn[row], *self.leaders[drawn[row]][rank]) for row in rows]
        return go.Bar(
            x=[100 * count / self.sizes[place] for place, _, count in own],
            y=rows,
            orientation="h",
            name=f"{name} account",
            marker={"color": shade, "line": {"width": 0}},
            text=[plain(author, 24) for _, author, _ in own],
            textposition="inside",
            textangle=0,
            insidetextanchor="start",
            textfont={"color": ink, "size": 10},
            customdata=[self.url(place, author) for place, author, _ in own],
            hovertext=[f"{plain(author)}: {n:,} of {self.sizes[place]:,} posts" for place, author, n in own],
            hoverinfo="text",
        )


@cached_by_files(4)
def _authors(version: Version) -> NDArray[np.int32]:
    return author_numbers(version.frame)
