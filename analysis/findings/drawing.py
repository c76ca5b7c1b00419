"""Which rows a finding draws, and its chart of them."""

import numpy as np
import plotly.graph_objects as go
import polars as pl
from numpy.typing import NDArray

from analysis.figures.dots import MOST_ROWS
from analysis.findings.counting import Counted
from analysis.findings.finding import ENOUGH_POSTS
from topicsite.exhibits.chart import URL, Chart
from topicsite.exhibits.table import Table

PLOT_WIDTH = 300


def dot_chart(slug: str, how_to_read: str, plot: go.Figure, table: Table, urls: list[str]) -> Chart:
    """Its data is the whole table, with one of the `urls` for each row."""
    data = table.data.rename({URL: f"“{URL}”"}, strict=False).with_columns(pl.Series(URL, urls, pl.String))
    return Chart(slug, table.title, how_to_read, plot, data, PLOT_WIDTH, "Click a dot to read its posts.")


def largest(counted: Counted, ranked: list[int], sizes: NDArray[np.integer]) -> tuple[list[int], str]:
    """The places that are drawn, in the order that they have, and what a caption says of the others."""
    if counted.question.shows_all or len(ranked) <= MOST_ROWS:
        return ranked, ""
    kept = set(sorted(ranked, key=lambda place: -sizes[place])[:MOST_ROWS])
    note = f" It shows the {MOST_ROWS} largest of {len(ranked)} {counted.noun}s."
    return [place for place in ranked if place in kept], note


def spoken_of(
    counted: Counted, drawn: list[int], count: int, sizes: NDArray[np.integer]
) -> tuple[list[int], str]:
    """The places that a sentence may name, and its words for them: drawn ones, unless they are tiny."""
    large = [place for place in drawn if sizes[place] >= ENOUGH_POSTS] or drawn
    if len(large) < len(drawn):
        return large, f", among {counted.noun}s of {ENOUGH_POSTS} posts or more"
    return large, f", among the {len(drawn)} largest {counted.noun}s" * (len(drawn) < count)
