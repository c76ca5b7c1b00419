"""The map of posts as a chart, for the report."""

import polars as pl

from analysis.dashboards.post_map import map_of
from analysis.figures.post_map import MOST_DOTS, WIDTH, dots_on_map
from analysis.runs.topics import Topics
from topicsite.exhibits.chart import Chart


def map_figure(topics: Topics) -> Chart | None:
    """None while its job has yet to draw it."""
    if not (post_map := map_of(topics, MOST_DOTS)) or post_map.drawn.is_empty():
        return None
    dots, names = post_map.drawn, post_map.names(post_map.categories)
    groups = post_map.names(post_map.groups) if post_map.groups else []
    chart = dots_on_map(dots, names, groups)
    data = dots.select("x", "y", pl.col("number").alias(post_map.categories.noun))
    return Chart("post-map", "Map of the posts", post_map.how_to_read, chart, data, WIDTH - 60)
