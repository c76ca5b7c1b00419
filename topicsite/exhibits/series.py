"""Values over time, drawn as lines on one pair of axes or as small multiples."""

import textwrap
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import count, cycle
from typing import Any

import plotly.graph_objects as go
import polars as pl

from topicsite.exhibits.chart import PHONE, URL, axis, figure, plain
from topicsite.exhibits.palette import colour

# They tell lines apart in black and white.
SYMBOLS = ("circle", "square", "diamond", "triangle-up", "star")
MOST_MARKED_BINS = 40
# In pixels.
PANEL_WIDTH, LINE_HEIGHT, UNDER_PLOT = 215, 16, 44
NAME_LETTERS, SHORT_LETTERS = 30, 20


@dataclass
class Series:
    """`bins` has each bin's `start`, `end` and `value`, in order. The line breaks where a bin is missing.

    It may also have `low` and `high` (a band), `partial` (a hollow point), `hover` (markup) and `url`.
    """

    name: str
    colour: str
    bins: pl.DataFrame


def lines_figure(series: Sequence[Series], y_title: str, is_share: bool = True) -> go.Figure:
    legend_height = sum(LINE_HEIGHT * len(_lines(each.name)) + 8 for each in series)
    return figure(
        *_traces(series),
        xaxis={"type": "date", "showgrid": False, "showline": True, "ticks": "outside"},
        yaxis=axis(y_title, **_values(is_share)),
        showlegend=True,
        height=max(420, legend_height + 70),
    )


def panels_figure(
    panels: Sequence[tuple[str, Sequence[Series]]],
    y_title: str,
    is_share: bool = True,
    same_scale: bool = False,
    columns: int = 4,
    plot_height: int = 78,
) -> go.Figure:
    """A small plot under each title. Where the columns have no room, it takes half as many."""
    columns, titles = min(columns, len(panels)), [title for title, _ in panels]
    every = pl.concat([each.bins for _, series in panels for each in series], how="diagonal_relaxed")
    times = [every["start"].min(), every["end"].max()]
    highest = every.select(pl.max_horizontal(pl.col("^(value|high)$")).max()).item() or 1
    small = {"tickfont": {"size": 10}, "automargin": False, "fixedrange": True}
    scale = _values(is_share) | ({"range": [0, 1.08 * highest]} if same_scale else {})
    has_legend = any(len(series) > 1 for _, series in panels)
    margin = {"l": 40, "r": 14, "t": 44 if has_legend else 8, "b": 62}
    layout = _arranged(titles, columns, NAME_LETTERS, plot_height, margin)
    fewer = max(1, columns // 2)
    phone = _arranged(titles, fewer, NAME_LETTERS if fewer == 1 else SHORT_LETTERS, plot_height, margin)
    traces, named = [], set()
    for place, (_, series) in enumerate(panels):
        own = str(place + 1) if place else ""
        layout[f"xaxis{own}"] |= small | {
            "type": "date", "range": times, "anchor": f"y{own}", "nticks": max(3, 8 // columns),
            "showgrid": False, "ticks": "outside", "ticklen": 3, "ticklabelstandoff": 0, "tickangle": 0,
        }  # fmt: skip
        layout[f"yaxis{own}"] |= small | scale | {"anchor": f"x{own}", "nticks": 4}
        for trace in _traces(series, is_small=True):
            trace |= {"xaxis": f"x{own}", "yaxis": f"y{own}"}
            if trace.get("name"):
                trace["showlegend"] = trace["name"] not in named
                named.add(trace["name"])
            traces.append(trace)
    scales = "on one scale" if same_scale else "each on its own scale"
    measure = _note(plain(f"{y_title}, {scales}", 200), 0, 0, xshift=-30, yshift=-58, opacity=0.75)
    layout["annotations"].append(measure)
    meta = {PHONE: phone, "phoneUnder": PANEL_WIDTH * columns}
    return figure(*traces, **layout, showlegend=has_legend, margin=margin, meta=meta)


def _arranged(
    titles: list[str], columns: int, letters: int, plot_height: int, margin: dict[str, int]
) -> dict[str, Any]:
    """The parts of a layout that say where each panel and its title are."""
    wrapped = [_lines(title, letters) for title in titles]
    rows = [wrapped[first : first + columns] for first in range(0, len(titles), columns)]
    title_heights = [LINE_HEIGHT * max(map(len, row)) + 9 for row in rows]
    height = sum(title_heights) + len(rows) * (plot_height + UNDER_PLOT) - UNDER_PLOT
    layout: dict[str, Any] = {
        "annotations": [],
        "legend": {"orientation": "h", "x": 0, "y": 1 + 10 / height, "yanchor": "bottom"},
        "height": height + margin["t"] + margin["b"],
    }
    gap = 0.2 if letters == NAME_LETTERS else 0.3
    for place, lines in enumerate(wrapped):
        row, column = divmod(place, columns)
        top = height - sum(title_heights[: row + 1]) - row * (plot_height + UNDER_PLOT)
        own, left = str(place + 1) if place else "", column / (columns - gap)
        layout[f"xaxis{own}"] = {"domain": [left, min(left + (1 - gap) / (columns - gap), 1)]}
        layout[f"yaxis{own}"] = {"domain": [(top - plot_height) / height, top / height]}
        layout["annotations"].append(_note("<br>".join(lines), left, top / height, xshift=-30, yshift=6))
    return layout


def _values(is_share: bool) -> dict[str, Any]:
    return {"rangemode": "tozero", "tickformat": ".1~%" if is_share else ",~r"}


def _lines(name: str, letters: int = NAME_LETTERS) -> list[str]:
    return [plain(line) for line in textwrap.wrap(name, letters)] or [""]


def _note(text: str, x: float, y: float, **more: Any) -> dict[str, Any]:
    place = {"xref": "paper", "yref": "paper", "xanchor": "left", "yanchor": "bottom"}
    return {"text": text, "x": x, "y": y, "align": "left", "showarrow": False, **place, **more}


def _traces(series: Sequence[Series], is_small: bool = False) -> list[dict[str, Any]]:
    traces = []
    for each, symbol in zip(_apart(series), cycle(SYMBOLS)):
        points = _points(each.bins)
        is_broken = len(points) > len(each.bins) or len(points) == 1
        size = 3 if is_small or len(each.bins) > MOST_MARKED_BINS else 6
        partial = points["partial"] if "partial" in points.columns else [False] * len(points)
        is_marked = is_broken or size > 3
        line = {
            "type": "scatter",
            "name": "<br>".join(_lines(each.name)),
            "legendgroup": plain(each.name, 200),
            "x": points["middle"].to_list(),
            "y": points["value"].to_list(),
            "mode": "lines+markers",
            "cliponaxis": False,
            "line": {"color": each.colour, "width": 1.5 if is_small else 2},
            "marker": {
                "symbol": [symbol + "-open" if cut else symbol for cut in partial],
                "size": [size + 2 if cut else size * is_marked for cut in partial],
                "opacity": 1,
                "line": {"width": 1, "color": each.colour},
            },
        }
        if URL in points.columns:
            line["customdata"] = points[URL].to_list()
        if "hover" in points.columns:
            line |= {"hovertext": points["hover"].to_list(), "hoverinfo": "text"}
        if "low" in points.columns:
            traces.append(_band(points, each) | {"legendgroup": line["legendgroup"]})
        elif is_small and len(series) == 1 and not is_broken:
            line |= {"fill": "tozeroy", "fillcolor": _pale(each.colour)}
        traces.append(line)
    return traces


def _apart(series: Sequence[Series]) -> list[Series]:
    """A line whose colour an earlier one has, as topics of one theme do, borrows a free one."""
    own = [each.colour for each in series]
    free = (each for each in map(colour, count()) if each not in own)
    return [
        replace(each, colour=next(free)) if each.colour in own[:place] else each
        for place, each in enumerate(series)
    ]


def _points(bins: pl.DataFrame) -> pl.DataFrame:
    """Each bin at its `middle`, and an empty row in each gap."""
    start, end = pl.col("start"), pl.col("end")
    gaps = bins.filter(end != start.shift(-1)).select(middle=end)
    points = pl.concat([bins.with_columns(middle=start + (end - start) / 2), gaps], how="diagonal")
    return points.sort("middle").with_columns(pl.col("middle").dt.strftime("%Y-%m-%d %H:%M:%S"))


def _band(points: pl.DataFrame, series: Series) -> dict[str, Any]:
    x: list[Any] = []
    y: list[Any] = []
    stretches = points.with_columns(stretch=pl.col("low").is_null().cum_sum()).drop_nulls("low")
    for part in stretches.partition_by("stretch"):
        x += [*part["middle"], *part["middle"].reverse(), None]
        y += [*part["low"], *part["high"].reverse(), None]
    filled = {"fill": "toself", "fillcolor": _pale(series.colour), "mode": "lines", "line": {"width": 0}}
    return {"type": "scatter", "x": x, "y": y, "hoverinfo": "skip", "showlegend": False, **filled}


def _pale(colour: str) -> str:
    return "rgba({}, {}, {}, 0.18)".format(*bytes.fromhex(colour[1:]))
