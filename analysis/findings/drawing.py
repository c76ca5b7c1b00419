"""Dots on their intervals, a row for each name."""

import textwrap
from collections.abc import Sequence
from dataclasses import dataclass
from math import isfinite
from typing import Any

import numpy as np
import plotly.graph_objects as go

from topicsite.exhibits.chart import LEGEND_ABOVE, axis, figure, named_axis, plain
from topicsite.exhibits.palette import GREY

MOST_ROWS = 25
NAME_WIDTH = 38
PLOT_WIDTH = 300
SYMBOLS = ("circle", "square", "diamond", "triangle-up", "triangle-down", "cross")
"""Groups stay apart in a grey print."""
OPENS_DOT = "Click a dot to read its posts."


@dataclass
class Dot:
    row: float
    value: float
    low: float
    high: float
    url: str
    words: list[str]


def dots(name: str, colour: str, each: Sequence[Dot], symbol: str = "circle", **more: Any) -> go.Scatter:
    each = [dot for dot in each if isfinite(dot.value)]
    values = np.array([dot.value for dot in each])
    return go.Scatter(
        x=values.tolist(),
        y=[dot.row for dot in each],
        name=plain(name, 44),
        mode="markers",
        marker={"color": colour, "size": 8, "symbol": symbol, "line": {"width": 1.2, "color": colour}},
        error_x={
            "array": np.nan_to_num([dot.high for dot in each] - values).tolist(),
            "arrayminus": np.nan_to_num(values - [dot.low for dot in each]).tolist(),
            "color": colour,
            "thickness": 1.4,
            "width": 0,
        },
        customdata=[dot.url for dot in each],
        hovertext=["<br>".join(map(plain, dot.words)) for dot in each],
        hoverinfo="text",
        cliponaxis=False,
        **more,
    )


def dot_figure(
    names: Sequence[str], traces: Sequence[Any], xaxis: dict[str, Any], row_height: int = 22, **layout: Any
) -> go.Figure:
    lines = [textwrap.wrap(name, NAME_WIDTH, max_lines=2, placeholder="…") or [""] for name in names]
    ticks = ["<br>".join(map(plain, each)) for each in lines]
    row_height = max(row_height, 30 if any(len(each) > 1 for each in lines) else 0)
    yaxis = named_axis("", names, range=[len(names) - 0.4, -0.6], ticktext=ticks, showgrid=True)
    usual = {
        "legend": LEGEND_ABOVE | {"traceorder": "normal"},
        "showlegend": len(traces) > 1,
        "height": 110 + row_height * len(names),
    }
    return figure(*traces, xaxis=xaxis, yaxis=yaxis, **usual | layout)


def value_axis(title: str, **more: Any) -> dict[str, Any]:
    """A long title takes a second line."""
    text = "<br>".join(map(plain, textwrap.wrap(title, 58, max_lines=3, placeholder="…")))
    return axis("", showline=True, ticks="outside", zerolinecolor=GREY, **more) | {"title": {"text": text}}
