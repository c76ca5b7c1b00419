"""A share with its interval for each of some topics."""

from collections.abc import Sequence

import plotly.graph_objects as go
import polars as pl

from annotation.stats.coefficients import Figure
from topicsite.exhibits.chart import URL, Chart, axis, figure, named_axis, plain
from topicsite.exhibits.palette import colour
from topicsite.exhibits.table import Cell, share_cell

MOST_ROWS = 60


def rate_cells(found: Figure) -> list[Cell | None]:
    return [None if each is None else share_cell(each) for each in (found.value, found.low, found.high)]


def rate_chart(
    measure: str, how_to_read: str, topics: Sequence[tuple[str, Figure, str]], chance: float | None = None
) -> Chart | None:
    """From each topic's name, figure and address. The best come first."""
    rows = [
        (name, each.low, each.high, each.value, url) for name, each, url in topics if each.value is not None
    ]
    if not rows:
        return None
    data = pl.DataFrame(rows, ["topic", "low", "high", "rate", URL], orient="row")
    data = data.sort("rate", descending=True, maintain_order=True)
    if len(data) > MOST_ROWS:
        data = pl.concat([data.head(MOST_ROWS // 2), data.tail(MOST_ROWS // 2)])
        how_to_read += f" Only the best and the worst {MOST_ROWS // 2} show."
    marks = go.Scatter(
        x=data["rate"].to_list(),
        y=list(range(len(data))),
        error_x={
            "array": (data["high"] - data["rate"]).to_list(),
            "arrayminus": (data["rate"] - data["low"]).to_list(),
            "width": 0,
        },
        mode="markers",
        marker={"color": colour(0), "size": 9},
        hovertext=[
            f"{plain(name)}<br>{v:.0%} ({low:.0%} to {high:.0%})" for name, low, high, v, _ in data.rows()
        ],
        hoverinfo="text",
        customdata=data[URL].to_list(),
    )
    line = {"type": "line", "yref": "paper", "y0": 0, "y1": 1, "line": {"dash": "dash", "color": "#8a929c"}}
    drawn = figure(
        marks,
        xaxis=axis(measure, range=[-0.02, 1.03], tickformat=".0%"),
        yaxis=named_axis("", data["topic"].to_list(), range=[len(data) - 0.5, -0.5]),
        shapes=[line | {"x0": chance, "x1": chance}] if chance else [],
        height=100 + 24 * len(data),
    )
    title = f"{measure}, topic by topic"
    return Chart("rates", title, how_to_read, drawn, data, on_click="Click a mark to read its posts.")
