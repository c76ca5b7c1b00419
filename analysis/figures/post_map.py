"""Posts as dots on a plane, with their categories' names where there is room."""

from collections import Counter
from collections.abc import Iterable
from typing import Any

import numpy as np
import plotly.graph_objects as go
import polars as pl
from numpy.typing import NDArray

from analysis.figures.named import Named
from topicsite.exhibits.chart import LETTER_WIDTH, figure, plain
from topicsite.exhibits.palette import GREY, shade

HOW_TO_READ = (
    "Each dot is a post, near those that say similar things. The layout also draws each fitted topic"
    " together, so a gap does not prove that two topics differ, and the axes mean nothing."
)
MOST_DOTS = 4000
WIDTH, HEIGHT = 640, 460
LINE, LONGEST = 18, 28


def sample_note(drawn: int, total: int) -> str:
    sample = f"{drawn:,} of the {total:,} posts, chosen at random"
    return f"It shows {sample if drawn < total else f'all {total:,} posts'}."


def placed_names(dots: pl.DataFrame, listed: Iterable[Named], every: Iterable[Named]) -> list[dict[str, Any]]:
    """Those `listed` that have a dot, each with the spot where most are.

    `dots` has `x`, `y` and `number`. Those of `every` category that share a colour get shades of it.
    """
    xy, numbers = dots.select("x", "y").to_numpy(), dots["number"].to_numpy()
    sharing = Counter(each.colour for each in every)
    return [
        {
            "number": each.number,
            "name": each.name,
            "colour": shade(each.colour, each.number) if sharing[each.colour] > 1 else each.colour,
            "at": _densest(members),
        }
        for each in listed
        if len(members := xy[numbers == each.number])
    ]


def dots_on_map(dots: pl.DataFrame, names: list[dict[str, Any]], groups: list[dict[str, Any]]) -> go.Figure:
    """`names` and `groups` are from `placed_names`. The dots may have a `hover` column, of markup."""
    colours = {each["number"]: each["colour"] for each in names}
    coloured = dots.with_columns(colour=pl.col("number").replace_strict(colours, default=GREY))
    marker = {"size": 3 if len(dots) > 1000 else 5, "opacity": 0.7}
    traces = [
        go.Scatter(
            x=own["x"].to_list(),
            y=own["y"].to_list(),
            mode="markers",
            marker=marker | {"color": colour},
            hovertext=own["hover"].to_list() if "hover" in own.columns else None,
            hoverinfo="text",
        )
        for (colour,), own in coloured.group_by("colour", maintain_order=True)
    ]
    width, height = (max(end, 1) for end in dots.select("x", "y").max().row(0))
    layout = {
        "xaxis": {"visible": False, "range": [-0.12 * width, 1.12 * width]},
        "yaxis": {"visible": False, "range": [1.04 * height, -0.04 * height]},
        "annotations": _apart(groups, names, 1.24 * width / WIDTH, 1.08 * height / HEIGHT),
        "margin": dict.fromkeys("lrtb", 0),
    }
    hovers = "closest" if "hover" in dots.columns else False
    return figure(*traces, **layout, height=HEIGHT, showlegend=False, hovermode=hovers)


def _apart(
    groups: list[dict[str, Any]], names: list[dict[str, Any]], across: float, down: float
) -> list[dict[str, Any]]:
    """Each name that has room, the groups' first and in bold. `across` and `down` are the size of a pixel."""
    taken: list[tuple[float, float, float]] = []
    notes = []
    for place, each in enumerate([*groups, *names]):
        is_group, (x, y) = place < len(groups), each["at"]
        name = each["name"].split(", ")[0] if groups and not is_group else each["name"]
        reach = (min(len(name), LONGEST) + 2) * LETTER_WIDTH * (0.6 if is_group else 0.5) * across
        if all(abs(x - u) > reach + other or abs(y - v) > LINE * down for u, v, other in taken):
            taken.append((x, y, reach))
            font = {"size": 12 if is_group else 10, "weight": 700 if is_group else 400, "shadow": "auto"}
            notes.append({"x": x, "y": y, "text": plain(name, LONGEST), "showarrow": False, "font": font})
    return notes


def _densest(points: NDArray[np.integer]) -> list[int]:
    """The middle of the largest clump, since the mean of a topic in two parts can lie in neither."""
    some = points[:300].astype(float)
    apart = np.hypot(*(axis[:, None] - axis for axis in some.T))
    is_near = apart <= 1.3 * np.median(apart, axis=1).min()
    return some[is_near[is_near.sum(axis=1).argmax()]].mean(axis=0).round().astype(int).tolist()
