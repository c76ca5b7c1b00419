"""A page's figure with no page: it brings its own colours, title and caption."""

import math
import textwrap

import plotly.graph_objects as go

from topicsite.exhibits.chart import LETTER_WIDTH, plain

WIDTH = 820
INK, MUTED, LINE, PAPER = "#1b1f24", "#59636e", "#dde1e6", "#ffffff"
CAPTION_LETTERS, CAPTION_LINE, TITLE_HEIGHT, LEGEND_LINE = 122, 16, 48, 21

_AXIS = dict.fromkeys(("gridcolor", "linecolor", "zerolinecolor"), LINE) | {
    "automargin": True,
    "ticklabelstandoff": 4,
    "title": {"standoff": 10},
}
# What chart.js gives a figure that is saved from a page.
_LOOK = {
    "font": {"family": "system-ui, sans-serif", "size": 12, "color": INK},
    "paper_bgcolor": PAPER,
    "plot_bgcolor": PAPER,
    "margin": {"r": 20, "b": 36, "l": 44},
    "xaxis": _AXIS,
    "yaxis": _AXIS,
    "hovermode": "closest",
    "hoverlabel": {"align": "left", "namelength": -1},
    # That button sends a chart, with any posts in it, to Plotly's cloud.
    "modebar": {"remove": ["sendChartToCloud"]},
}


def standalone(figure: go.Figure, title: str, how_to_read: str) -> go.Figure:
    """The same figure, grown by the room that its heading takes."""
    layout, lines = figure.layout, textwrap.wrap(how_to_read, CAPTION_LETTERS)
    room = TITLE_HEIGHT + CAPTION_LINE * len(lines) + _legend_height(figure)
    caption = {
        "text": "<br>".join(plain(line, CAPTION_LETTERS) for line in lines),
        "font": {"size": 12, "color": MUTED},
    }
    heading = {"text": plain(title, 90), "font": {"size": 15, "weight": 600}, "subtitle": caption}
    place = {"x": 12 / WIDTH, "y": 1, "yref": "container", "yanchor": "top", "pad": {"t": 14}}
    return figure.update_layout(
        template={"layout": _LOOK},
        title=heading | place,
        width=WIDTH,
        height=layout.height + room,
        margin={"t": (layout.margin.t or 0) + room},
    )


def _legend_height(figure: go.Figure) -> int:
    """Of one above the plot, unless the figure has left room for it."""
    layout = figure.layout
    if not layout.showlegend or layout.legend.orientation != "h" or layout.margin.t:
        return 0
    names = [trace.name for trace in figure.data if trace.name and trace.showlegend is not False]
    in_row = max(1, int(WIDTH / 2 // (50 + LETTER_WIDTH * max(map(len, names), default=0))))
    return LEGEND_LINE * math.ceil(len(names) / in_row)
