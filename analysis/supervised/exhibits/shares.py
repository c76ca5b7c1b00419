"""A model's shares, and how a coded sample corrects them."""

from typing import Any

import plotly.graph_objects as go
import polars as pl

from analysis.supervised.models import NO_LABEL
from analysis.supervised.shares import POSTS, UNITS, ShareReport
from topicsite.exhibits.chart import LEGEND_ABOVE, Chart, axis, figure, named_axis
from topicsite.exhibits.palette import colour
from topicsite.exhibits.table import Cell, Table, share_cell


def posts_url(report: ShareReport, **query: Any) -> str:
    if query.get("label", 0) >= len(report.applied.classes):  # Only coders gave it.
        return ""
    if report.gold and (report.selection.filter or report.unsampled):
        query["sample"] = report.gold.number
    if report.unit != POSTS:
        query["unit"] = report.unit
    return report.applied.posts_url(**query)


def share_table(report: ShareReport) -> Table:
    whole, unit = report.overall, UNITS[report.unit]
    columns = ["Label", f"{unit.capitalize()} given it", "Model's share"]
    how_to_read = f"The share of {unit} to which the model gave each label. Its errors are in these figures."
    if whole.corrected:
        columns += ["Coded", "Corrected share", "95 % from", "to", "Sample alone", "from", "to"]
        how_to_read = (
            f"Report the corrected share of {unit}, with its interval; the sample alone shows what the "
            "model adds. Each label is corrected on its own, so the sum can miss 100 %."
        )
    rows = []
    for place, label in enumerate(report.labels):
        url, count = posts_url(report, label=place), int(whole.counts[place])
        row = [
            Cell(label, colour=colour(place)),
            Cell(count, url if count else ""),
            share_cell(count / max(whole.size, 1), 1),
        ]
        if report.gold and whole.corrected and whole.alone:
            name = report.coded_as.get(label)
            coded_url = report.gold.posts_url(label=report.gold.labels.index(name)) if name else ""
            row.append(Cell(int(whole.coded_counts[place]), coded_url))
            for found in (whole.corrected, whole.alone):
                row.append(share_cell(found.share[place], 1, strong=found is whole.corrected))
                row += [share_cell(found.low[place], 1), share_cell(found.high[place], 1)]
        rows.append(row)
    if without := whole.size - int(whole.counts.sum()):
        row = [
            Cell(NO_LABEL),
            Cell(without, posts_url(report, without=1)),
            share_cell(without / whole.size, 1),
        ]
        rows.append(row + [Cell(None)] * (len(columns) - len(row)))
    return Table("shares", f"Shares of {unit}", how_to_read, columns, rows)


def share_chart(report: ShareReport) -> Chart | None:
    """The corrected shares as dots with intervals, beside the model's own."""
    if not (found := report.overall.corrected):
        return None
    whole, places = report.overall, list(range(len(report.labels)))
    urls = [posts_url(report, label=place) for place in places]
    data = pl.DataFrame(
        {"label": report.labels, "model's share": whole.counts / whole.size, "corrected share": found.share}
    ).with_columns(low=found.low, high=found.high, url=pl.Series(urls))
    common = {"y": places, "mode": "markers", "customdata": urls, "hovertemplate": "%{x:.1%}<extra></extra>"}
    own = go.Scatter(
        x=data["model's share"].to_list(),
        name="The model's share",
        marker={"symbol": "line-ns-open", "size": 14, "color": colour(1), "line": {"width": 2}},
        **common,
    )
    corrected = go.Scatter(
        x=found.share.tolist(),
        name="Corrected, with 95 % interval",
        marker={"size": 8, "color": colour(0)},
        error_x=_error_bars(data),
        **common,
    )
    yaxis = named_axis("", report.labels, range=[len(places) - 0.5, -0.5])
    layout = {"xaxis": _share_axis(report), "yaxis": yaxis, "height": 110 + 26 * len(places)}
    plot = figure(own, corrected, legend=LEGEND_ABOVE, **layout)
    how_to_read = (
        "Where the tick lies outside the interval, the model gives that label too often or too seldom."
    )
    return Chart("share-intervals", "Shares with their intervals", how_to_read, plot, data)


def _share_axis(report: ShareReport) -> dict[str, Any]:
    return axis(f"Share of {UNITS[report.unit]}", tickformat=".0%", rangemode="tozero")


def _error_bars(data: pl.DataFrame) -> dict[str, Any]:
    share = data["corrected share"]
    return {
        "array": (data["high"] - share).to_list(),
        "arrayminus": (share - data["low"]).to_list(),
        "thickness": 1.5,
        "width": 3,
    }
