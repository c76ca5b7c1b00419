"""Figures that several dashboards draw."""

from collections.abc import Sequence
from typing import Any

import plotly.graph_objects as go

from analysis.dashboards.entries import Entry
from analysis.engine.evaluation.bootstrap import Estimate
from topicsite.exhibits.chart import axis, figure, named_axis, plain


def k_axis(ks: Sequence[int]) -> dict[str, Any]:
    return axis("Number of topics (k)", tickvals=list(ks), showgrid=False)


def method_line(entries: list[Entry], x: Sequence[Any], y: Sequence[float | None], **more: Any) -> go.Scatter:
    """One method's line, with a point for each entry that opens its run."""
    options = {"customdata": [entry.url for entry in entries], "hovertemplate": "%{y:.3f}", **more}
    first = entries[0]
    return go.Scatter(
        x=x,
        y=y,
        name=first.title,
        mode="lines+markers",
        marker=first.marker,
        line={"color": first.colour},
        **options,
    )


def interval_plot(rows: list[tuple[str, Entry, Estimate]], title: str, **x_axis: Any) -> go.Figure:
    """A named row for each estimate: a dot on its interval."""
    dots = [
        go.Scatter(
            x=[each.value],
            y=[place],
            mode="markers",
            marker={**entry.marker, "size": 11},
            error_x={
                "visible": each.low is not None,
                "array": [each.high - each.value if each.high is not None else 0],
                "arrayminus": [each.value - each.low if each.low is not None else 0],
                "color": entry.colour,
            },
            customdata=[entry.url],
            hovertemplate=f"{plain(name)}: %{{x:.3f}}<extra></extra>",
        )
        for place, (name, entry, each) in enumerate(rows)
    ]
    names = [name for name, _, _ in rows]
    yaxis = named_axis(
        "", names, range=[len(rows) - 0.4, -0.6], showgrid=True, ticktext=list(map(plain, names))
    )
    return figure(
        *dots, xaxis=axis(title, **x_axis), yaxis=yaxis, showlegend=False, height=90 + 36 * len(rows)
    )
