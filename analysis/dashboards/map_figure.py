"""The map of posts as a chart, for the report."""

from typing import Any

import plotly.graph_objects as go
import polars as pl

from analysis.dashboards.post_map import map_of
from analysis.runs.topics import Topics
from topicsite.exhibits.chart import LETTER_WIDTH, Chart, figure, plain
from topicsite.exhibits.palette import GREY

MOST_DOTS = 4000
WIDTH, HEIGHT = 640, 460
LINE, LONGEST = 18, 28


def map_figure(topics: Topics) -> Chart | None:
    """None while its job has yet to draw it."""
    if not (post_map := map_of(topics, MOST_DOTS)) or post_map.drawn.is_empty():
        return None
    dots, names = post_map.drawn, post_map.names(post_map.categories)
    colours = {each["number"]: each["colour"] for each in names}
    coloured = dots.with_columns(colour=pl.col("number").replace_strict(colours, default=GREY))
    marker = {"size": 3 if len(dots) > 1000 else 5, "opacity": 0.7}
    traces = [
        go.Scatter(
            x=own["x"].to_list(), y=own["y"].to_list(), mode="markers", marker=marker | {"color": colour}
        )
        for (colour,), own in coloured.group_by("colour", maintain_order=True)
    ]
    width, height = (max(end, 1) for end in dots.select("x", "y").max().row(0))
    groups = post_map.names(post_map.groups) if post_map.groups else []
    layout = {
        "xaxis": {"visible": False, "range": [-0.12 * width, 1.12 * width]},
        "yaxis": {"visible": False, "range": [1.04 * height, -0.04 * height]},
        "annotations": _apart(groups, names, 1.24 * width / WIDTH, 1.08 * height / HEIGHT),
        "margin": dict.fromkeys("lrtb", 0),
    }
    chart = figure(*traces, **layout, height=HEIGHT, showlegend=False, hovermode=False)
    data = dots.select("x", "y", pl.col("number").alias(post_map.categories.noun))
    return Chart("post-map", "Map of the posts", post_map.how_to_read, chart, data, WIDTH - 60)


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
