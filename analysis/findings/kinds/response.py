"""What response each category gets, and who writes it."""

import numpy as np
import plotly.graph_objects as go
import polars as pl

from analysis.findings.counting import Counted
from analysis.findings.drawing import MOST_ROWS, OPENS_DOT, PLOT_WIDTH, Dot, dot_figure, dots, value_axis
from analysis.findings.finding import Finding, amount, cell, interval, plural, share
from analysis.findings.kinds.tested import ALL_ROWS
from analysis.findings.question import Question
from annotation.datasets.column_types import ColumnType
from annotation.datasets.columns import column, columns_of
from annotation.datasets.query import naming
from annotation.stats import responses
from topicsite.errors import InputError
from topicsite.exhibits.chart import OPENS_BAR, URL, Chart, plain
from topicsite.exhibits.palette import colour
from topicsite.exhibits.table import Cell, Table

LEADING = 3
ENOUGH_POSTS = 20
"""A smaller category does not make the sentence: its median and its leading account say little."""
RESPONSES = ("like", "upvote", "score", "favo", "retweet", "repost", "share", "repl", "view")
_SHADES = (1, 0.6, 0.3)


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
    title = f"{name} by {counted.noun}"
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

    drawn = _drawn(counted, ranked, counts)
    if len(drawn) < len(ranked):
        how_to_read += f" It shows the {len(drawn)} largest of {len(ranked)} {counted.noun}s."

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
    data = table.data.with_columns(pl.Series(URL, [urls[place] for place in ranked]))
    chart = Chart("response", title, how_to_read, plot, data, PLOT_WIDTH, OPENS_DOT)

    def stated(place: int) -> str:
        value, low, high = (each[place] for each in figures[:3])
        return f"{amount(value)} in “{counted.shown[place].name}” ({interval(low, high, amount)})"

    large = [place for place in ranked if counts[place] >= ENOUGH_POSTS] or ranked
    among = f", among {counted.noun}s of {ENOUGH_POSTS} posts or more" if len(large) < len(ranked) else ""
    top, bottom = large[0], large[-1]
    span = f"is {stated(top)}" if top == bottom else f"runs from {stated(bottom)} to {stated(top)}"
    missing = int((~has_value).sum())
    return Finding(
        f"The median of “{name}” {span}{among}.",
        [(counted.shown[place].name, urls[place]) for place in dict.fromkeys([top, bottom])],
        chart,
        table,
        figures,
        [f"Left out for having no “{name}”: {plural(missing, 'post')}."] if missing else [],
        has_more_rows=len(ranked) > MOST_ROWS,
    )


def accounts(counted: Counted) -> Finding:
    question = counted.question
    authors = counted.version.frame["author"].gather(counted.rows)
    posts = pl.DataFrame({"place": counted.places, "author": authors}).filter(pl.col("place") >= 0)
    written = (
        posts.filter(pl.col("author") != "")
        .group_by("place", "author")
        .len()
        .group_by("place", pl.col("author").str.to_lowercase().alias("name"))
        .agg(pl.col("len").sum(), pl.col("author").min())
    )
    if written.is_empty():
        raise InputError("These posts have no authors, so no account leads.")
    sizes = np.bincount(posts["place"].to_numpy(), minlength=len(counted.shown))
    best = pl.struct("author", "len").top_k_by(["len", "name"], LEADING, reverse=[False, True])
    found = written.group_by("place").agg(best.alias("best"), pl.len().alias("accounts"))
    leaders = {
        place: sorted(((each["author"], each["len"]) for each in own), key=lambda each: (-each[1], each[0]))
        for place, own, _ in found.rows()
    }
    writers = dict(found.select("place", "accounts").rows())
    ranked = sorted(leaders, key=lambda place: (-sum(n for _, n in leaders[place]) / sizes[place], place))

    def url(place: int, author: str) -> str:
        return question.posts_url(counted.shown[place], naming("from:", author.lower()))

    rows = []
    for place in ranked:
        category = counted.shown[place]
        row = [
            Cell(category.name, colour=category.colour),
            Cell(int(sizes[place]), question.posts_url(category)),
        ]
        row.append(Cell(writers[place]))
        for author, count in leaders[place]:
            row += [Cell(author), cell(count / sizes[place], share, url(place, author))]
        rows.append(row + [Cell(None)] * (3 + 2 * LEADING - len(row)))
    title = f"Each {counted.noun}'s leading accounts"
    how_to_read = (
        f"The share of a {counted.noun}'s posts by its three busiest accounts. Where it is large, the "
        f"{counted.noun} is a few voices. These are counts, with no interval."
    )
    columns = ["First", "First's share", "Second", "Second's share", "Third", "Third's share"]
    table = Table(
        "accounts-table", title, how_to_read, [counted.noun.title(), "Posts", "Accounts", *columns], rows
    )
    drawn = _drawn(counted, ranked, sizes)
    if len(drawn) < len(ranked):
        how_to_read += f" It shows the {len(drawn)} largest of {len(ranked)} {counted.noun}s."
    bars = []
    for rank, word in enumerate(("Busiest account", "Second", "Third")):
        own = [
            (row, place, *leaders[place][rank])
            for row, place in enumerate(drawn)
            if len(leaders[place]) > rank
        ]
        bars.append(
            go.Bar(
                x=[100 * count / sizes[place] for _, place, _, count in own],
                y=[row for row, *_ in own],
                orientation="h",
                name=word,
                marker={"color": colour(0), "opacity": _SHADES[rank], "line": {"width": 0}},
                customdata=[url(place, author) for _, place, author, _ in own],
                hovertext=[
                    f"{plain(author)}: {count:,} of {sizes[place]:,} posts" for _, place, author, count in own
                ],
                hoverinfo="text",
            )
        )
    xaxis = value_axis(f"Share of the {counted.noun}'s posts (%)")
    plot = dot_figure(
        [counted.shown[place].name for place in drawn], bars, xaxis, barmode="stack", bargap=0.35
    )
    plot.update_yaxes(showgrid=False)
    chart = Chart("accounts", title, how_to_read, plot, table.data, PLOT_WIDTH, OPENS_BAR)

    large = [place for place in ranked if sizes[place] >= ENOUGH_POSTS] or ranked
    firsts = np.array([leaders[place][0][1] / sizes[place] for place in large])
    top = large[int(firsts.argmax())]
    author, count = leaders[top][0]
    among = f" of {ENOUGH_POSTS} posts or more" if len(large) < len(ranked) else ""
    sentence = (
        f"The busiest account writes {share(np.median(firsts))} of the median {counted.noun}{among}, and "
        "at most "
        f"{share(firsts.max())}: {author} wrote {count:,} of the {sizes[top]:,} posts of "
        f"“{counted.shown[top].name}”."
    )
    figures = sizes, [n for place in ranked for _, n in leaders[place]]
    return Finding(
        sentence, [(author, url(top, author))], chart, table, figures, has_more_rows=len(ranked) > MOST_ROWS
    )


def _drawn(counted: Counted, ranked: list[int], sizes: np.ndarray) -> list[int]:
    if counted.question.chosen("rows", ["", ALL_ROWS], ""):
        return ranked
    largest = set(sorted(ranked, key=lambda place: -sizes[place])[:MOST_ROWS])
    return [place for place in ranked if place in largest]
