"""What response each category gets."""

import numpy as np
import plotly.graph_objects as go
import polars as pl

from analysis.figures.dots import MOST_ROWS, Dot, dot_figure, dots, value_axis
from analysis.figures.words import amount, interval, plural
from analysis.findings.counting import Counted
from analysis.findings.drawing import dot_chart, largest, spoken_of
from analysis.findings.finding import Finding, cell
from analysis.findings.question import Question
from annotation.datasets.column_types import ColumnType
from annotation.datasets.columns import column, columns_of
from annotation.stats import responses
from topicsite.errors import InputError
from topicsite.exhibits.palette import colour
from topicsite.exhibits.table import Cell, Table

RESPONSES = ("like", "upvote", "score", "favo", "retweet", "repost", "share", "repl", "view")


def numeric_columns(question: Question) -> list[str]:
    """Those whose names tell of a response come first."""
    names = [name for name, each in columns_of(question.version).items() if each.type == ColumnType.NUMBER]
    return sorted(names, key=lambda name: [*(word in name.lower() for word in RESPONSES), True].index(True))


def response(counted: Counted) -> Finding:
    question, names = counted.question, numeric_columns(counted.question)
    if not names:
        raise InputError(
            "These posts have no column of numbers, such as likes, so there is no response to show."
        )
    name = question.chosen("value", names, names[0])
    values = column(counted.version, name).gather(counted.rows).cast(pl.Float64).to_numpy()
    has_value = np.isfinite(values)
    counts = counted.counts(has_value.astype(np.int32) - 1, 1)[0]
    if not counts.any():
        raise InputError(f"None of these posts has a number for “{name}”.")
    posts = counted.posts(np.where(has_value, counted.places, -1))
    mean, median = responses.response(posts, values)
    figures = [np.ravel(limit) for each in (median, mean) for limit in (each.value, each.low, each.high)]
    ranked = [place for place in np.lexsort((-figures[3], -figures[0])).tolist() if counts[place]]
    urls = [question.posts_url(each) for each in counted.shown]
    title = f"Median and mean of “{name}”, by {counted.noun}"
    how_to_read = (
        "The median is what a usual post gets; a few very large values can pull the mean far above it. "
        "Intervals are 95\u202f%."
    )
    rows = [
        [
            Cell(counted.shown[place].name, colour=counted.shown[place].colour),
            Cell(int(counts[place]), urls[place]),
            *(cell(each[place], amount) for each in figures),
        ]
        for place in ranked
    ]
    columns = [
        counted.noun.title(),
        "Posts",
        "Median",
        "Median from",
        "Median to",
        "Mean",
        "Mean from",
        "Mean to",
    ]
    table = Table("response-table", title, how_to_read, columns, rows)

    drawn, note = largest(counted, ranked, counts)

    def panel(word: str, first: int, **more: str) -> go.Scatter:
        own = []
        for row, place in enumerate(drawn):
            value, low, high = (each[place] for each in figures[first : first + 3])
            words = [counted.shown[place].name, f"{word} {amount(value)} ({interval(low, high, amount)})"]
            own.append(Dot(row, value, low, high, urls[place], words))
        return dots(word, colour(0), own, **more)

    plot = dot_figure(
        [counted.shown[place].name for place in drawn],
        [panel("Median", 0), panel("Mean", 3, xaxis="x2", symbol="diamond")],
        value_axis(f"Median {name}", domain=[0, 0.46]),
        xaxis2=value_axis(f"Mean {name}", domain=[0.54, 1], anchor="y"),
        showlegend=False,
    )
    chart = dot_chart("response", how_to_read + note, plot, table, [urls[place] for place in ranked])

    def stated(place: int, first: int) -> str:
        value, low, high = (each[place] for each in figures[first : first + 3])
        return f"{amount(value)} in “{counted.shown[place].name}” ({interval(low, high, amount)})"

    large, among = spoken_of(counted, drawn, len(ranked), counts)
    top, bottom = large[0], large[-1]
    if top == bottom:
        span = f"is {stated(top, 0)}"
    elif figures[0][top] == figures[0][bottom]:  # Often 0, since most posts get no like.
        means = f"from {stated(bottom, 3)} to {stated(top, 3)}"
        span = f"is {amount(figures[0][top])} throughout, and the mean runs {means}"
    else:
        span = f"runs from {stated(bottom, 0)} to {stated(top, 0)}"
    missing = int((~has_value).sum())
    return Finding(
        f"The median of “{name}” {span}{among}.",
        [(counted.shown[place].name, urls[place]) for place in dict.fromkeys([top, bottom])],
        chart,
        table,
        figures,
        [f"Left out for having no “{name}”: {plural(missing, 'post')}."] if missing else [],
        has_more_rows=len(ranked) > MOST_ROWS,
        singled_out=[counted.shown[top], counted.shown[bottom]],
    )
