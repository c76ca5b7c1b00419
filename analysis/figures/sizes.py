"""Topics' shares of all posts, theme by theme."""

from collections.abc import Sequence

import plotly.graph_objects as go

from analysis.figures.dots import Dot, dot_figure, dots, value_axis
from analysis.figures.named import Named
from analysis.figures.words import plural, share
from topicsite.exhibits.chart import LETTER_WIDTH, plain
from topicsite.exhibits.palette import ACCENT, GREY

THEME_LETTERS = 32


def sizes_figure(
    sections: Sequence[tuple[Named | None, Sequence[Named]]], total: int, words: Sequence[str]
) -> go.Figure:
    """Each section is a theme, or None, with its topics. `words` are each topic's, by its number."""
    names: list[str] = []
    traces, notes, rules = [], [], []
    for theme, topics in sections:
        first, own = len(names), []
        for row, topic in enumerate(topics, first):
            part = topic.size / total
            said = [str(topic), f"{plural(topic.size, 'post')}, {share(part)}", words[topic.number]]
            own.append(Dot(row, 100 * part, 0, 100 * part, "", said))
        names += map(str, topics)
        traces.append(dots("", theme.colour if theme else ACCENT, own))
        if theme:
            beside = {"xref": "paper", "x": 1, "xanchor": "left", "xshift": 8, "showarrow": False}
            notes.append(
                {"text": plain(theme.name, THEME_LETTERS), "y": (first + len(names) - 1) / 2, **beside}
            )
        if first:
            across = {"type": "line", "xref": "paper", "x0": 0, "x1": 1, "y0": first - 0.5, "y1": first - 0.5}
            rules.append(across | {"line": {"color": GREY, "width": 0.5}})
    margin = {"r": 16 + round(LETTER_WIDTH * THEME_LETTERS) * bool(notes)}
    layout = {"showlegend": False, "annotations": notes, "shapes": rules, "margin": margin}
    plot = dot_figure(names, traces, value_axis("Share of posts (%)"), 22, **layout)
    return plot.update_layout(yaxis_showgrid=False)
