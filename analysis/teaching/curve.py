"""What each batch of a teaching round taught, as charts."""

import plotly.graph_objects as go
import polars as pl

from annotation.labelling.teaching import BATCH, CALM, CALM_BATCHES, Lessons
from annotation.stats.rates import rate
from topicsite.exhibits.chart import LEGEND_ABOVE, Chart, axis, figure
from topicsite.exhibits.palette import colour
from topicsite.formatting import percent

WINDOW = 5
_DASHED = {"type": "line", "xref": "paper", "x0": 0, "x1": 1, "line": {"dash": "dash", "color": "#8a929c"}}


def change_chart(lessons: Lessons) -> Chart:
    data = pl.DataFrame(lessons.curve).select(
        "labels", "changed", recent_mean=pl.col("changed").rolling_mean(CALM_BATCHES)
    )
    how = (
        f"The share of the texts whose label each batch of {BATCH} changed. Labels have stopped helping much "
        f"once the line is under the dashed one, {percent(CALM)}."
    )
    drawn = figure(
        _dots(data, "changed", "One batch"),
        _line(data, "recent_mean", f"Mean of the last {CALM_BATCHES}"),
        **_layout("Texts that changed label", rangemode="tozero"),
        shapes=[_DASHED | {"y0": CALM, "y1": CALM}],
    )
    return Chart("changed", "How much each batch changed", how, drawn, data)


def foresight_chart(lessons: Lessons) -> Chart:
    rows = []
    for end, step in enumerate(lessons.curve, 1):
        last = lessons.curve[max(end - WINDOW, 0) : end]
        found = rate([place < each["right"] for each in last for place in range(BATCH)])
        rows.append((step["labels"], step["right"] / BATCH, found.value, found.low, found.high))
    data = pl.DataFrame(rows, ["labels", "right", "recent_mean", "low", "high"], orient="row")
    band = go.Scatter(
        x=[*data["labels"], *data["labels"].reverse()],
        y=[*data["high"], *data["low"].reverse()],
        fill="toself",
        fillcolor="rgba(138,144,153,0.18)",
        mode="none",
        name="95 % interval",
        hoverinfo="skip",
    )
    how = (
        "Each batch, scored by the model that was trained before it. The posts are chosen for being hard, so "
        "this is not its accuracy, and it can stay flat while the model improves."
    )
    drawn = figure(
        band,
        _dots(data, "right", "One batch"),
        _line(data, "recent_mean", f"Mean of the last {WINDOW}"),
        **_layout("Labels that it foresaw", range=[-0.03, 1.03]),
    )
    return Chart("foreseen", "How often it foresaw the coders' label", how, drawn, data)


def _dots(data: pl.DataFrame, column: str, name: str) -> go.Scatter:
    return _trace(data, column, name=name, mode="markers", marker={"color": colour(0), "opacity": 0.45})


def _line(data: pl.DataFrame, column: str, name: str) -> go.Scatter:
    return _trace(data, column, name=name, mode="lines", line={"color": colour(0)})


def _trace(data: pl.DataFrame, column: str, **style: object) -> go.Scatter:
    x, y = data["labels"].to_list(), data[column].to_list()
    return go.Scatter(x=x, y=y, hovertemplate="%{y:.1%} at %{x:,} labels", **style)


def _layout(title: str, **more: object) -> dict[str, object]:
    return {
        "xaxis": axis("Labels given", rangemode="tozero"),
        "yaxis": axis(title, tickformat=".0%", **more),
        "legend": LEGEND_ABOVE,
    }
