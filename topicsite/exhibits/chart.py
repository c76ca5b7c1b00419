import html
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import plotly.graph_objects as go
import polars as pl
from plotly.io.json import to_json_plotly

from topicsite.exhibits.table import Cell, Table, distinct_names

URL = "url"
PHONE = "phone"
"""In a layout's `meta`: the parts of the layout that replace its own on a phone, or in
fewer pixels than `phoneUnder`."""
LETTER_WIDTH = 6.5
ROOMY_TICK, NARROW_TICK = 40, 14
MOST_ROOMY_TICKS = 16
LEGEND_ABOVE = {"orientation": "h", "y": 1.02, "yanchor": "bottom"}
OPENS_CELL, OPENS_BAR = (f"Click a {part} to read its posts." for part in ("cell", "bar"))


@dataclass
class Chart:
    """A Plotly figure with the data behind it. `slug` is unique in its page.

    A point whose `customdata` is a path (or starts with one) opens it on a click. Give `data` the same
    paths in a `url` column, and the chart's table view offers them to the keyboard.
    """

    slug: str
    title: str
    how_to_read: str
    figure: go.Figure
    data: pl.DataFrame
    least_plot_width: int = 170
    on_click: str = ""
    basis: str | None = None

    template_name = "exhibits/chart.html"

    @property
    def json(self) -> str:
        """Safe inside a script element: Plotly's encoder escapes `<`, `>` and `/`."""
        return to_json_plotly(self.figure.to_plotly_json())

    @property
    def height(self) -> int:
        return int(self.figure.layout.height or 320)

    @property
    def least_width(self) -> int:
        """In pixels. With less room its names would crowd the plot out, so it scrolls sideways instead."""
        layout = self.figure.layout
        if layout.meta and PHONE in layout.meta:
            return self.least_plot_width
        names, ticks = (_tick_lengths(each) for each in (layout.yaxis, layout.xaxis))
        per_tick = ROOMY_TICK if len(ticks) <= MOST_ROOMY_TICKS else NARROW_TICK
        if ticks and not layout.xaxis.tickangle:
            per_tick = min(max(per_tick, round(LETTER_WIDTH * max(ticks))), 800 // len(ticks))
        plot = max(self.least_plot_width, per_tick * len(ticks))
        return min(900, max(round(LETTER_WIDTH * max(names, default=0)), layout.margin.l or 0) + plot + 60)

    def as_table(self) -> Table:
        values = self.data.drop(URL, strict=False)
        urls = self.data[URL] if URL in self.data.columns else [""] * len(values)
        rows = [[*row[:-1], Cell(row[-1], url)] for row, url in zip(values.rows(), urls, strict=True)]
        return Table(self.slug, self.title, self.how_to_read, values.columns, rows, self.on_click)


def _tick_lengths(axis: Any) -> list[int]:
    return [max(map(len, html.unescape(text).split("<br>"))) for text in axis.ticktext or ()]


def figure(*traces: Any, **layout: Any) -> go.Figure:
    """A figure with no template of its own; the page themes it light or dark."""
    return go.Figure(list(traces), layout={"template": {}, **layout})


def plain(text: object, most: int = 80) -> str:
    """Users' text for any place in a figure, where Plotly would otherwise read it as markup."""
    words = " ".join(str(text).split())
    short = words if len(words) <= most else words[: most - 1] + "…"
    return html.escape(short, quote=False).replace("%{", "%&#123;")


def axis(title: str, **more: Any) -> dict[str, Any]:
    return {"title": {"text": plain(title)}, **more}


def named_axis(title: str, names: Sequence[str], **more: Any) -> dict[str, Any]:
    """An axis for positions 0, 1, 2… Names as coordinates could merge, or be read as dates and numbers."""
    return {
        "title": {"text": title},
        "tickvals": list(range(len(names))),
        "ticktext": [plain(name, 30) for name in names],
        "showgrid": False,
        "zeroline": False,
        **more,
    }


def count_heatmap(
    slug: str,
    title: str,
    how_to_read: str,
    rows: tuple[str, Sequence[str]],
    columns: tuple[str, Sequence[str]],
    counts: Sequence[Sequence[int]],
    url: Callable[[int, int], str],
) -> Chart:
    """Posts by two named axes, each (title, names). The shade is a cell's share of its row."""
    (row_title, row_names), (column_title, column_names) = rows, columns
    table = [[int(count) for count in row] for row in counts]
    urls = [[url(i, j) if count else "" for j, count in enumerate(row)] for i, row in enumerate(table)]
    cells = [(i, j, count) for i, row in enumerate(table) for j, count in enumerate(row) if count]
    hover = [[""] * len(column_names) for _ in row_names]
    for i, j, count in cells:
        hover[i][j] = f"{plain(row_names[i])}<br>{plain(column_names[j])}<br>{count:,} posts"
    totals = [sum(row) for row in table]
    is_small = len(column_names) <= MOST_ROOMY_TICKS
    heatmap = go.Heatmap(
        z=[
            [count / total if count else None for count in row]
            for row, total in zip(table, totals, strict=True)
        ],
        text=[[f"{count:,}" if count else "" for count in row] for row in table],
        texttemplate="%{text}" if is_small else None,
        hovertext=hover,
        hoverinfo="text",
        hoverongaps=False,
        customdata=urls,
        colorscale=[[0, "rgba(30, 140, 205, 0.12)"], [1, "rgba(30, 140, 205, 0.85)"]],
        zmin=0,
        zmax=1,
        showscale=False,
        xgap=2 if is_small else 1,
        ygap=2 if is_small else 1,
    )
    # Slanted the other way, the last names would run off the edge and be hidden.
    slant = -35 if sum(map(len, column_names)) > 36 else 0
    slanted_height = 4 * min(max(map(len, column_names)), 30) if slant else 0
    layout: dict[str, Any] = {
        "xaxis": named_axis(
            plain(column_title), column_names, range=[-0.5, len(column_names) - 0.5], tickangle=slant
        ),
        "yaxis": named_axis(plain(row_title), row_names, range=[len(row_names) - 0.5, -0.5]),
        "height": 90 + slanted_height + len(row_names) * (32 if len(row_names) <= MOST_ROOMY_TICKS else 17),
    }
    if slant:  # Plotly hides a name that would cross the left edge, and makes no room for it.
        cell = ROOMY_TICK if is_small else NARROW_TICK
        overhangs = (LETTER_WIDTH * min(len(name), 30) - cell * j for j, name in enumerate(column_names))
        layout["margin"] = {"l": round(max(overhangs))}
    data = pl.DataFrame(
        [(row_names[i], column_names[j], count, urls[i][j]) for i, j, count in cells],
        schema=distinct_names([row_title, column_title, "posts", URL]),
        orient="row",
    )
    return Chart(slug, title, how_to_read, figure(heatmap, **layout), data, on_click=OPENS_CELL)
