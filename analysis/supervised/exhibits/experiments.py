"""The paper's tables 5 and 6 and its figures 1 and 2, for one classifier."""

from datetime import UTC, datetime
from typing import Any

import plotly.graph_objects as go
import polars as pl

from analysis.engine.classifiers.catalogue import BY_TIME, ROCCHIO, SLICES, VOCABULARIES
from analysis.engine.classifiers.scores import MEASURES
from analysis.supervised.exhibits.scores import slug, titled
from analysis.supervised.models import Level
from topicsite.exhibits.chart import LEGEND_ABOVE, URL, Chart, axis, figure
from topicsite.exhibits.palette import colour
from topicsite.exhibits.table import Cell, Table
from topicsite.formatting import moment

MEANS = [(mean, place) for mean in ("micro", "macro") for place in range(len(MEASURES))]
COLUMNS = [f"{mean.title()} {MEASURES[place]}" for mean, place in MEANS]
_LINES = {"Macro F1": "solid", "Macro precision": "dot", "Macro recall": "dash", "Micro F1": "solid"}


def vocabularies(level: Level) -> Table:
    """Table 5. A linear classifier stands below Rocchio's rows, for comparison."""
    found = level.results["vocabularies"]
    rows = [
        ([Cell(f"Rocchio, {each['name']}", hint=VOCABULARIES[each["name"]]), each["size"]], each)
        for each in found
    ]
    if level.classifier.method != ROCCHIO:
        rows.append((["Linear", None], level.results["means"]))
    return Table(
        slug(level, "vocabularies"),
        titled(level, "Vocabularies"),
        "On the same split; the best is bold. "
        + " ".join(f"{name}: {words}." for name, words in VOCABULARIES.items()),
        ["Classifier", "Words", *COLUMNS],
        _compared(rows),
    )


def links(level: Level) -> Table | None:
    """Table 6."""
    if not (with_links := level.results["with_links"]):
        return None
    return Table(
        slug(level, "links"),
        titled(level, "With the text of linked pages"),
        f"The same method and split; {level.results['posts_with_a_page']:,} of the posts gained a page. "
        "The classifier that is applied reads posts alone.",
        ["Text", *COLUMNS],
        _compared([(["Posts alone"], level.results["means"]), (["With linked pages"], with_links)]),
    )


def drift(level: Level) -> Chart | None:
    """Figure 1."""
    if not (slices := level.results["slices"]):
        return None
    times = [datetime.fromtimestamp(each["median_time"], UTC) for each in slices]
    data = pl.DataFrame(
        {
            "slice": range(1, len(slices) + 1),
            "median time": times,
            "posts": [each["posts"] for each in slices],
        }
    ).hstack(_columns(slices))
    urls = [level.posts_url(slice=number) for number in range(len(slices))]
    hover = [
        f"{posts:,} posts, around {moment(time)}" for posts, time in zip(data["posts"], times, strict=True)
    ]
    lines = [
        _line(data["slice"], data[name], name, number, urls, hover, dash)
        for number, (name, dash) in enumerate(_LINES.items())
    ]
    meaning = (
        "A fall to the right is drift."
        if level.classifier.split == BY_TIME
        else "The split was at random, so this shows hard periods, not drift."
    )
    return Chart(
        slug(level, "drift"),
        titled(level, "The test set in ten time slices"),
        f"{meaning} Each slice has about {data['posts'][0]:,} posts, weighted to the training set's mix of "
        f"labels; labels with under {SLICES} test posts are left out.",
        _figure(lines, axis("Slice, oldest first", dtick=1), "Score"),
        data.with_columns(pl.Series(URL, urls)),
    )


def training_sizes(level: Level) -> Chart | None:
    """Figure 2."""
    if len(sizes := level.results["sizes"]) < 2:
        return None
    data = pl.DataFrame({"training posts": [each["posts"] for each in sizes]})
    lines = []
    for key, where, url, dash in (
        ("first_slice", "first slice", level.posts_url(slice=0), "solid"),
        ("all", "all test posts", level.posts_url(), "dot"),
    ):
        if sizes[0][key]:
            scores = _columns([each[key] for each in sizes])
            data = data.hstack(scores.select(pl.all().name.suffix(f", {where}")))
            for number, name in ((0, "Macro F1"), (3, "Micro F1")):
                words, urls = [""] * len(sizes), [url] * len(sizes)
                lines.append(
                    _line(data["training posts"], scores[name], f"{name}, {where}", number, urls, words, dash)
                )
    return Chart(
        slug(level, "sizes"),
        titled(level, "Size of the training set"),
        "Trained on the newest posts, then on more and more older ones. A line that still rises on the right "
        "says that more labels would help.",
        _figure(lines, axis("Training posts, newest first"), "F1"),
        data,
    )


def _values(means: dict[str, Any]) -> list[float | None]:
    return [means[mean][place] if mean in means else None for mean, place in MEANS]


def _columns(rows: list[dict[str, Any]]) -> pl.DataFrame:
    return pl.DataFrame([_values(row) for row in rows], schema=COLUMNS, orient="row")


def _compared(rows: list[tuple[list[Any], dict[str, Any]]]) -> list[list[Any]]:
    values = [_values(means) for _, means in rows]
    best = [max(value or 0 for value in column) for column in zip(*values, strict=True)]
    return [
        [*start, *(Cell(value, strong=value == top) for value, top in zip(own, best, strict=True))]
        for (start, _), own in zip(rows, values, strict=True)
    ]


def _line(
    x: pl.Series, y: pl.Series, name: str, number: int, urls: list[str], hover: list[str], dash: str
) -> go.Scatter:
    return go.Scatter(
        x=x.to_list(),
        y=y.to_list(),
        name=name,
        mode="lines+markers",
        line={"color": colour(number), "dash": dash},
        customdata=urls,
        text=hover,
        hovertemplate=f"{name}: %{{y:.3f}}<br>%{{text}}<extra></extra>",
    )


def _figure(lines: list[go.Scatter], xaxis: dict[str, Any], score: str) -> go.Figure:
    return figure(*lines, xaxis=xaxis, yaxis=axis(score, range=[0, 1.03]), legend=LEGEND_ABOVE, height=330)
