"""Dots on their intervals, a row for each name."""

import html
import textwrap
from collections.abc import Sequence
from dataclasses import dataclass
from math import isfinite
from typing import Any

import numpy as np
import plotly.graph_objects as go

from topicsite.exhibits.chart import LEGEND_ABOVE, PHONE, figure, named_axis, plain
from topicsite.exhibits.palette import GREY

MOST_ROWS = 25
NAME_WIDTH, PHONE_NAME_WIDTH = 46, 20
SYMBOLS = ("circle", "square", "diamond", "triangle-up", "triangle-down", "cross")
"""Groups stay apart in a grey print."""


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
        showlegend=bool(name),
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


def key(name: str, colour: str, symbol: str) -> go.Scatter:
    """An entry of the legend, which shows whether or not any dot is of its kind."""
    return dots(name, colour, [], symbol).update(x=[None], y=[None], error_x=None)


def dot_figure(
    names: Sequence[str], traces: Sequence[Any], xaxis: dict[str, Any], row_height: int = 22, **layout: Any
) -> go.Figure:
    ticks, height = _rows(names, NAME_WIDTH, row_height)
    short_ticks, phone_height = _rows(names, PHONE_NAME_WIDTH, row_height)
    yaxis = named_axis("", names, range=[len(names) - 0.4, -0.6], ticktext=ticks, showgrid=True)
    legend = LEGEND_ABOVE | {"traceorder": "normal", "itemclick": False, "itemdoubleclick": False}
    phone = {
        "yaxis": {"ticktext": short_ticks, "tickfont": {"size": 10}},
        "xaxis": {"title": _title(html.unescape(xaxis["title"]["text"].replace("<br>", " ")), 32, 10)},
        "height": phone_height + 30,
    }
    usual = {
        "legend": legend | {"y": 1},
        "showlegend": len(traces) > 1,
        "height": height,
        "meta": {PHONE: phone},
    }
    return figure(*traces, xaxis=xaxis, yaxis=yaxis, **usual | layout)


def value_axis(title: str, **more: Any) -> dict[str, Any]:
    look = {"showline": True, "ticks": "outside", "zerolinecolor": GREY, "rangemode": "tozero"}
    return {"title": _title(title, 70, 12), **look, **more}


def _title(text: str, letters: int, size: int) -> dict[str, Any]:
    return {"text": _wrapped(text, letters, 4), "font": {"size": size}}


def _rows(names: Sequence[str], letters: int, row_height: int) -> tuple[list[str], int]:
    """The names on at most two lines, and the height of a figure with room for them."""
    ticks = [_wrapped(name, letters, 2) for name in names]
    return ticks, 120 + len(names) * max(row_height, 30 * any("<br>" in each for each in ticks))


def _wrapped(text: str, letters: int, lines: int) -> str:
    return "<br>".join(map(plain, textwrap.wrap(text, letters, max_lines=lines, placeholder="…")))
