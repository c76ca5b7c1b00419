"""A run's topics as a map."""

import html

import numpy as np
import plotly.graph_objects as go
import polars as pl
from numpy.typing import NDArray

from analysis.engine.evaluation.layout import cosines, positions, spread
from analysis.runs.models import Run
from analysis.runs.results import overlap_of
from analysis.runs.topics import MergedTopic, Topics
from annotation.datasets.caching import cached_by_files
from topicsite.exhibits.chart import URL, Chart, figure, plain
from topicsite.exhibits.palette import BASE

MOST_NAMED = 80
MAP_WIDTH = 1000


def topic_map(topics: Topics) -> Chart:
    shown = topics.shown
    points, nearest = _layout(topics.run, tuple(topic.fitted_numbers for topic in shown))
    is_crowded = len(shown) > len(BASE)
    sizes = np.array([topic.size for topic in shown])
    urls = [topic.get_absolute_url() for topic in shown]
    widths = (np.sqrt(sizes / max(sizes.max(), 1)) * (48 if is_crowded else 80)).clip(6)
    names = [_short(topic) if is_crowded else plain(topic, 36) for topic in shown]
    canvas = (MAP_WIDTH, 660 if is_crowded else 380)
    if is_named := len(shown) <= MOST_NAMED:
        lengths = np.array([len(html.unescape(name)) for name in names]) * 7.0
        points = spread(points, np.stack([np.maximum(widths, lengths) + 6, widths + 28], axis=1), canvas)
    bubbles = go.Scatter(
        x=points[:, 0].tolist(),
        y=points[:, 1].tolist(),
        mode="markers+text",
        text=names if is_named else None,
        textposition="bottom center",
        textfont={"size": 11 if is_crowded else 13},
        marker={
            "color": [topic.colour for topic in shown],
            "size": widths.tolist(),
            "opacity": 0.85,
            "line": {"width": 0},
        },
        hovertext=[
            f"<b>{plain(topic)}</b><br>{topic.size:,} posts<br>{plain(', '.join(topic.words[:8]))}"
            f"<br>Most like {plain(shown[other], 40)}"
            for topic, other in zip(shown, nearest, strict=True)
        ],
        hoverinfo="text",
        customdata=urls,
        cliponaxis=False,
    )
    xaxis, yaxis = ({"visible": False, "range": [0, size] if is_named else None} for size in canvas)
    data = {
        "topic": [topic.number for topic in shown],
        "name": [topic.name for topic in shown],
        "colour": [topic.colour for topic in shown],
        "x": points[:, 0],
        "y": points[:, 1],
        "posts": sizes,
        URL: urls,
    }
    margin = {"l": 30, "r": 30, "t": 5, "b": 15}
    return Chart(
        "topic-map",
        "Topic map",
        "Topics that use the same words lie near each other, and area shows posts. The axes mean nothing.",
        figure(bubbles, xaxis=xaxis, yaxis=yaxis, height=canvas[1] + 20, margin=margin),
        pl.DataFrame(data),
        MAP_WIDTH,
    )


def _short(topic: MergedTopic) -> str:
    return plain(f"{topic.number} {topic.head.name or next(iter(topic.words), topic.name)}", 18)


@cached_by_files(32)
def _layout(run: Run, members: tuple[tuple[int, ...], ...]) -> tuple[NDArray[np.float64], list[int]]:
    merging = np.array([np.isin(np.arange(run.topic_count), numbers) for numbers in members], float)
    similarity = cosines(merging @ overlap_of(run) @ merging.T)
    return positions(similarity), (similarity - 2 * np.eye(len(members))).argmax(axis=1).tolist()
