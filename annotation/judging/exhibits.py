"""A study's scores as tables and charts."""

import plotly.graph_objects as go
import polars as pl

from annotation.judging.scoring import METHODS, Results
from annotation.stats.study import MEASURES
from topicsite.exhibits.chart import URL, Chart, axis, figure, named_axis, plain
from topicsite.exhibits.palette import colour
from topicsite.exhibits.table import Cell, Table, p_cell, share_cell
from topicsite.formatting import score

DEFAULT_MEASURE = "NDCG@10"
SYMBOLS = ("circle", "diamond", "square", "triangle-up", "x", "cross", "star", "triangle-down")
LEGEND = {"orientation": "h", "y": 1, "yanchor": "bottom", "x": 0}
BAND = {
    "xref": "paper",
    "x0": 0,
    "x1": 1,
    "fillcolor": "rgba(138,144,153,0.12)",
    "line": {"width": 0},
    "layer": "below",
}


def score_table(results: Results) -> Table:
    """Table 7 of Dela Rosa et al. (2011)."""
    table = results.scores.table
    best = {name: max(row[name].mean or 0 for row in table.values()) for name in MEASURES}

    def cell(system: str, name: str) -> Cell:
        found = table[system][name]
        return Cell(
            found.mean,
            results.url("study_results", measure=name) + "#by-story" if found.mean is not None else "",
            hint=f"95 % interval {_span(found.interval)}" if found.interval else "",
            strong=len(table) > 1 and bool(found.mean) and found.mean == best[name],
        )

    return Table(
        "scores",
        f"Scores ({METHODS[results.method]})",
        "Means over stories, from 0 to 1. P@k is the share of a list's first k posts that are relevant: "
        "strict counts only Highly relevant, lenient Somewhat relevant too. NDCG also rewards putting the "
        "best first. Its ideal is all of a story's judged posts; “own list” reorders the list alone, and is "
        "the one to compare with Dela Rosa et al. (2011).",
        ["System", *MEASURES],
        [
            [Cell(system, colour=colour(place)), *(cell(system, name) for name in MEASURES)]
            for place, system in enumerate(table)
        ],
    )


def score_chart(results: Results) -> Chart:
    table, traces, rows = results.scores.table, [], []
    urls = [results.url("study_results", measure=name) + "#by-story" for name in MEASURES]
    for place, (system, row) in enumerate(table.items()):
        means = [row[name].mean or 0.0 for name in MEASURES]
        spans = [row[name].interval or (mean, mean) for name, mean in zip(MEASURES, means, strict=True)]
        traces.append(
            go.Scatter(
                x=[i + _offset(place, len(table)) for i in range(len(MEASURES))],
                y=means,
                error_y={
                    "array": [high - mean for mean, (_, high) in zip(means, spans, strict=True)],
                    "arrayminus": [mean - low for mean, (low, _) in zip(means, spans, strict=True)],
                    "width": 0,
                },
                hovertext=[f"{plain(system)}<br>{name}: {score(row[name].mean)}" for name in MEASURES],
                customdata=urls,
                **_marks(place, system),
            )
        )
        rows += [
            (system, name, *(row[name].interval or (None, None)), row[name].mean, url)
            for name, url in zip(MEASURES, urls, strict=True)
        ]
    ticks = [name.replace(" ", "<br>", 1) for name in MEASURES]
    return Chart(
        "intervals",
        "Scores with their intervals",
        "Each mark is a mean, and its line the 95 % interval over stories.",
        figure(
            *traces,
            xaxis=named_axis("", MEASURES, ticktext=ticks),
            yaxis={"range": [-0.03, 1.03]},
            legend=LEGEND,
            height=360,
        ),
        pl.DataFrame(rows, ["system", "measure", "low", "high", "mean", URL], orient="row"),
    )


def story_chart(results: Results, measure: str) -> Chart:
    table, numbers = results.scores.table, results.scores.scored_stories
    names = [str(results.stories[number]) for number in numbers]
    urls = [results.url("study_story", number) for number in numbers]
    traces, rows = [], []
    for place, (system, row) in enumerate(table.items()):
        values = [row[measure].by_story[number] for number in numbers]
        traces.append(
            go.Scatter(
                x=values,
                y=[i + _offset(place, len(table)) for i in range(len(numbers))],
                hovertext=[
                    f"{plain(name)}<br>{plain(system)}: {score(value)}"
                    for name, value in zip(names, values, strict=True)
                ],
                customdata=urls,
                **_marks(place, system),
            )
        )
        rows += [(name, system, value, url) for name, value, url in zip(names, values, urls, strict=True)]
    return Chart(
        "by-story",
        f"{measure}, story by story",
        "Further right is better.",
        figure(
            *traces,
            xaxis=axis(measure, range=[-0.03, 1.03]),
            yaxis=named_axis("", names, range=[len(names) - 0.5, -0.5]),
            shapes=[BAND | {"y0": i - 0.5, "y1": i + 0.5} for i in range(0, len(names), 2)],
            legend=LEGEND,
            height=120 + 30 * len(names),
        ),
        pl.DataFrame(rows, ["story", "system", measure, URL], orient="row"),
        on_click="Click a mark to read that story's ranked posts with their votes.",
    )


def comparison_table(results: Results, measure: str) -> Table:
    return Table(
        "tests",
        f"Paired tests of {measure}",
        "The first system less the second, over the same stories. p is from a two-sided randomisation test; "
        "Holm's p allows for all the pairs here. With under six stories it cannot fall below 0.05.",
        ["First", "Second", "Difference", "95 % from", "to", "p", "Holm's p"],
        [
            [each.first, each.second, each.difference, *(each.interval or (None, None))]
            + [p_cell(p, strong=p is not None and p < 0.05) for p in (each.p, each.p_holm)]
            for each in results.scores.comparisons
            if each.measure == measure
        ],
    )


def bounds_table(results: Results, measures: tuple[str, ...] = MEASURES, slug: str = "all-bounds") -> Table:
    scores = results.scores
    is_waiting = bool(scores.waiting_stories)
    rows = [
        [
            name,
            Cell(system, colour=colour(place)),
            row[name].mean,
            *(row[name].interval or (None, None)),
            *(row[name].bounds or (None, None)),
            *(row[name].outlook if is_waiting else ()),
        ]
        for name in measures
        for place, (system, row) in enumerate(scores.table.items())
    ]
    columns = ["Measure", "System", "Mean", "95 % from", "to", "Lower bound", "Upper bound"]
    how_to_read = "The bounds count every dropped post as not relevant, or every one as highly relevant."
    if is_waiting:
        columns += ["All stories, from", "up to"]
        how_to_read += " The last range covers all stories, and counts unjudged posts either way too."
    title = f"Bounds of {measures[0] if len(measures) == 1 else 'every measure'}"
    return Table(slug, title, how_to_read, columns, rows)


def coverage_table(results: Results) -> Table:
    return Table(
        "coverage",
        "How much is judged",
        "Posts in each system's lists. One with no majority is dropped, and its list closes up.",
        ["System", "Graded", "No majority", "Unjudged", "Share judged"],
        [
            [
                Cell(system, colour=colour(place)),
                *(
                    Cell(count, results.url("study_posts", system=place, state=state) if count else "")
                    for state, count in (
                        ("judged", each.judged),
                        ("no majority", each.no_majority),
                        ("unjudged", each.unjudged),
                    )
                ),
                share_cell(each.share_judged),
            ]
            for place, (system, each) in enumerate(results.scores.coverage_by_system.items())
        ],
    )


def _marks(place: int, system: str) -> dict[str, object]:
    marker = {"color": colour(place), "symbol": SYMBOLS[place % len(SYMBOLS)], "size": 9}
    return {"name": plain(system, 50), "mode": "markers", "marker": marker, "hoverinfo": "text"}


def _offset(place: int, count: int) -> float:
    """Keeps systems with equal scores from hiding one another."""
    return (place - (count - 1) / 2) * 0.6 / count


def _span(ends: tuple[float, float]) -> str:
    return f"{score(ends[0])} to {score(ends[1])}"
