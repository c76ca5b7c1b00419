"""Topic shares, overall and over time."""

from typing import Any

import plotly.graph_objects as go
import polars as pl

from analysis.supervised.models import NO_LABEL
from analysis.supervised.shares import POSTS, UNITS, Domain, ShareReport
from topicsite.exhibits.chart import LEGEND_ABOVE, URL, Chart, axis, figure, named_axis, plain
from topicsite.exhibits.palette import colour
from topicsite.exhibits.table import Cell, Table, share_cell
from topicsite.filters import percent

SHOWN_AT_FIRST = 4
MOST_LINES = 30
_OVER_TIME: dict[str, Any] = {
    "from": pl.Datetime("us", "UTC"),
    "before": pl.Datetime("us", "UTC"),
    "label": pl.String,
    "coded texts": pl.Int64,
    "model's share": pl.Float64,
    "corrected share": pl.Float64,
    "low": pl.Float64,
    "high": pl.Float64,
    "posts": pl.Int64,
    URL: pl.String,
}


def posts_url(report: ShareReport, domain: Domain, **query: Any) -> str:
    if query.get("label", 0) >= len(report.applied.classes):  # Only coders gave it.
        return ""
    if report.gold and (report.selection.filter or report.unsampled):
        query["sample"] = report.gold.number
    if report.unit != POSTS:
        query["unit"] = report.unit
    return report.applied.posts_url(**query, **_span(domain))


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
        url, count = posts_url(report, whole, label=place), int(whole.counts[place])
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
            Cell(without, posts_url(report, whole, without=1)),
            share_cell(without / whole.size, 1),
        ]
        rows.append(row + [Cell(None)] * (len(columns) - len(row)))
    return Table("shares", f"Shares of {unit}", how_to_read, columns, rows)


def share_chart(report: ShareReport) -> Chart | None:
    """The corrected shares as dots with intervals, beside the model's own."""
    if not (found := report.overall.corrected):
        return None
    whole, places = report.overall, list(range(len(report.labels)))
    urls = [posts_url(report, whole, label=place) for place in places]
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


def shares_over_time(report: ShareReport) -> Chart | None:
    if not report.bins:
        return None
    places = sorted(range(len(report.labels)), key=lambda place: -report.overall.counts[place])
    rows = {place: [_over_time(report, each, place) for each in report.bins] for place in places}
    frames = {place: pl.DataFrame(own, schema=_OVER_TIME, orient="row") for place, own in rows.items()}
    lines = [_line(frames[place], place, rank) for rank, place in enumerate(places[:MOST_LINES])]
    marks = (
        "Filled points are corrected, with 95 % intervals. Open ones have too few coded texts, "
        "and are the model's own."
        if any(each.corrected for each in report.bins)
        else "These are the model's own shares, with no interval."
    )
    plot = figure(*lines, xaxis={"type": "date"}, yaxis=_share_axis(report), height=400)
    how_to_read = (
        f"One point a bin ({report.widths[report.width]}, UTC). {marks} Click the legend to show more labels."
    )
    return Chart("shares-over-time", "Shares over time", how_to_read, plot, pl.concat(frames.values()))


def thin_bins(report: ShareReport) -> Table | None:
    """The time bins that the sample leaves with no interval, each with a round that would give it one."""
    rows = [
        [
            each.start,
            Cell(each.size, posts_url(report, each)),
            each.coded,
            Cell(
                "Code a random sample of it",
                report.applied.round_url(**_narrowed(report, each)),
            ),
        ]
        for each in report.bins
        if not each.corrected
    ]
    if not (report.overall.corrected and rows):
        return None
    return Table(
        "thin-bins",
        "Bins with no interval",
        "Choose wider bins, or code a sample of one bin and then choose that sample above.",
        ["From", UNITS[report.unit].capitalize(), "Coded texts", "Round"],
        rows,
    )


def _span(domain: Domain) -> dict[str, str]:
    if not (domain.start and domain.end):
        return {}
    return {"since": f"{domain.start:%Y-%m-%dT%H:%M}", "before": f"{domain.end:%Y-%m-%dT%H:%M}"}


def _narrowed(report: ShareReport, domain: Domain) -> dict[str, str]:
    filter, span = report.selection.filter, _span(domain)
    since, before = (filter.get(name, span[name]) for name in span)
    return filter | {"since": max(since, span["since"]), "before": min(before, span["before"])}


def _share_axis(report: ShareReport) -> dict[str, Any]:
    return axis(f"Share of {UNITS[report.unit]}", tickformat=".0%", rangemode="tozero")


def _over_time(report: ShareReport, domain: Domain, place: int) -> tuple[Any, ...]:
    found, count = domain.corrected, int(domain.counts[place])
    corrected = [float(each[place]) for each in (found.share, found.low, found.high)] if found else [None] * 3
    start = domain.start, domain.end, report.labels[place], domain.coded
    return *start, count / domain.size, *corrected, count, posts_url(report, domain, label=place)


def _error_bars(data: pl.DataFrame) -> dict[str, Any]:
    share = data["corrected share"]
    return {
        "array": (data["high"] - share).to_list(),
        "arrayminus": (share - data["low"]).to_list(),
        "thickness": 1.5,
        "width": 3,
    }


def _line(data: pl.DataFrame, place: int, rank: int) -> go.Scatter:
    name = plain(data["label"][0], 30)
    # Each label stands a little to the side of its bin's middle, so that intervals do not hide each other.
    times = data["from"] + (data["before"] - data["from"]) * (0.44 + 0.04 * (rank % SHOWN_AT_FIRST))
    shown = data["corrected share"].fill_null(data["model's share"])
    hover = [
        f"{percent(share, 1)} "
        + ("(the model's own)" if low is None else f"({percent(low, 1)} to {percent(high, 1)})")
        for share, low, high in zip(shown, data["low"], data["high"], strict=True)
    ]
    return go.Scatter(
        x=times.dt.strftime("%Y-%m-%dT%H:%M:%S").to_list(),
        y=shown.to_list(),
        name=name,
        mode="lines+markers",
        visible=True if rank < SHOWN_AT_FIRST else "legendonly",
        line={"color": colour(place), "width": 1.5},
        marker={"size": 8, "symbol": ["circle-open" if low is None else "circle" for low in data["low"]]},
        error_y=_error_bars(data),
        customdata=data[URL].to_list(),
        hovertext=[f"{name}<br>{words}" for words in hover],
        hoverinfo="text",
    )
