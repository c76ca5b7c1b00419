"""When: shares over time, what rises and falls, and before and after a date."""

from contextlib import suppress
from datetime import UTC, datetime
from functools import partial
from typing import Any

import numpy as np
import plotly.graph_objects as go
import polars as pl

from analysis.findings.counting import Counted
from analysis.findings.finding import MINUS, Finding, interval, plural, share
from analysis.findings.kinds.groups import difference_in_words, unsure_groups
from analysis.findings.kinds.tested import Comparison, Side
from analysis.findings.question import Group, as_query
from annotation.datasets.timeline import WIDTHS, binned, width_for, widths_for
from annotation.stats import comparing
from annotation.stats.comparing import Estimates
from topicsite.errors import InputError
from topicsite.exhibits.chart import URL, Chart, plain
from topicsite.exhibits.palette import GREY, colour
from topicsite.exhibits.series import PANEL_WIDTH, Series, lines_figure, panels_figure

USUAL_BINS, MOST_BINS = 30, 130
USUAL_PANELS, MOST_PANELS = 6, 12
MOST_LINES = 4
CODED_A_POINT = 40
ENOUGH_POSTS = 20
"""A point with fewer does not make the sentence."""
LONGEST_EVENT = 60
RISEN, FALLEN = colour(0), colour(5)


def times_of(counted: Counted) -> pl.Series:
    times = counted.version.frame["created_at"].gather(counted.rows)
    if times.min() == times.max():
        raise InputError("These posts have no times, or all have the same one.")
    return times


def widths_of(counted: Counted) -> dict[str, str]:
    return widths_for(times_of(counted).drop_nulls(), MOST_BINS)


def marked(counted: Counted) -> tuple[datetime, str] | None:
    """The date that the user gave, in UTC, and its name."""
    question = counted.question
    if not (typed := question.given.get("date", "").strip()):
        return None
    with suppress(ValueError, OverflowError):
        moment = datetime.fromisoformat(typed)
        moment = moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)
        name = " ".join(question.given.get("event", "").split())[:LONGEST_EVENT]
        question.options |= {"date": as_query(moment), "event": name}
        return moment, name
    raise InputError(f"“{typed}” is not a date. Write it as 2020-03-11, or 2020-03-11 14:00.")


def over_time(counted: Counted) -> Finding:
    question, split = counted.question, counted.split.largest(MOST_LINES)
    times, widths, lines = times_of(counted), widths_of(counted), len(split.groups)
    if not widths:
        raise InputError("These posts were all written within one minute.")
    usual = USUAL_BINS
    if counted.sample:
        usual = max(2, min(usual, counted.sample.gold.sample_size // CODED_A_POINT // lines))
    usual_width = width_for(times.drop_nulls(), usual)
    width = question.chosen("width", widths, usual_width if usual_width in widths else [*widths][-1])
    starts = times.dt.truncate(width)
    bins = starts.drop_nulls().unique().sort().to_frame().select(binned(width))
    places = bins["start"].search_sorted(starts).to_numpy().astype(np.int32)
    is_counted = starts.is_not_null().to_numpy() & (split.numbers >= 0)
    cells = np.where(is_counted, split.numbers * len(bins) + places, -1)
    found = comparing.group_shares(counted.posts(cells), cells, lines * len(bins))
    counts = counted.counts(cells, lines * len(bins))

    asked = [
        counted.numbered[each]
        for each in question.given.get("show", "").split(",")
        if each in counted.numbered
    ]
    drawn = list(dict.fromkeys(asked))[:MOST_PANELS] or _most_changing(
        counts.reshape(lines, len(bins), -1), found
    )
    question.options["show"] = ",".join(str(counted.shown[place].number) for place in drawn)
    frames = {
        (place, n): _points(
            counted, place, group, bins, found, counts, slice(n * len(bins), (n + 1) * len(bins))
        )
        for place in drawn
        for n, group in enumerate(split.groups)
    }
    panels = [
        (
            counted.shown[place].name,
            [Series(group.name, group.colour, frames[place, n]) for n, group in enumerate(split.groups)],
        )
        for place in drawn
    ]
    y_title = f"Share of {counted.unit} by {widths[width]}"
    if len(panels) == 1:
        plot = lines_figure(panels[0][1], y_title).update_layout(showlegend=lines > 1)
    else:
        plot = panels_figure(panels, y_title, columns=2 if len(panels) < 5 else 3)
    notes = []
    how_to_read = (
        f"One point a {widths[width]} (UTC), with its 95\u202f% band. A hollow point has no interval"
    )
    how_to_read += ", and is the model's own share." if counted.sample else "."
    if not asked and len(drawn) < len(counted.shown):
        how_to_read += f" These {len(drawn)} of {len(counted.shown)} {counted.noun}s change most."
    if lines < len(counted.split.groups):
        how_to_read += f" It shows the {lines} largest groups."
    with suppress(InputError):
        if (mark := marked(counted)) and bins["start"][0] <= mark[0] <= bins["end"][-1]:
            how_to_read += f" The dotted line marks {_named(*mark)}."
            _draw_mark(plot, len(panels), *mark)
    if undated := times.null_count():
        notes.append(f"Left out for having no time: {plural(undated, 'post')}.")
    if counted.sample and (thin := int(((found.posts > 0) & ~found.is_corrected).sum())):
        notes.append(f"Too few texts are coded for {plural(thin, 'point')}. Choose wider bins, or code more.")
    what = f"“{panels[0][0]}”" if len(panels) == 1 else f"{counted.noun}s"
    title = f"Shares of {what} over time" + (f", by {question.columns[question.by]}" if question.by else "")
    data = pl.concat(frames.values()).select(
        "name", "group", "start", "end", "total", pl.col("value").alias("share"), "low", "high", "posts", URL
    )
    chart = Chart("over-time", title, how_to_read, plot, data, min(len(panels), 3) * PANEL_WIDTH + 100)
    chart.on_click = "Click a point to read its posts."

    leading = data.filter(name=panels[0][0])
    solid = leading.filter(pl.col("total") >= ENOUGH_POSTS)
    peak = (
        (solid if len(solid) else leading)
        .sort("share", descending=True, maintain_order=True)
        .row(0, named=True)
    )
    median = leading.filter(group=peak["group"])["share"].median()
    limits = interval(*(np.nan if peak[name] is None else peak[name] for name in ("low", "high")), share)
    where = f" in “{peak['group']}”" if question.by else ""
    sentence = (
        f"“{peak['name']}” peaked in the {WIDTHS[width][0]} from {_day(peak['start'])}, at "
        f"{share(peak['share'])} "
        f"of {counted.unit}{where} ({limits}), against a median of "
        f"{share(median)}."
    )
    links = [(peak["name"], peak[URL])] if peak[URL] else []
    return Finding(sentence, links, chart, None, [data["share"], data["low"], data["high"]], notes)


def trend(counted: Counted) -> Finding:
    times = times_of(counted)
    dated = times.drop_nulls()  # oldest first
    middle = dated[len(dated) // 2]
    if middle == dated[0]:
        middle = dated.filter(dated > middle)[0]
    # A round moment is easier to report, where it moves few posts.
    for unit in ("1d", "1m"):
        rounded = pl.Series([middle]).dt.truncate(unit)[0]
        if dated[0] < rounded and (dated < rounded).mean() > 0.48:  # type: ignore[operator]
            middle = rounded
            break
    comparison = _around(counted, middle, ("Later half", "Earlier half"), ("Rose", "Fell"))
    found, leader = comparison.found, comparison.ranked[0]
    rose, fell = (int((found.is_clear & (sign * found.value > 0)).sum()) for sign in (1, -1))
    later, earlier = found.shares.value[:, leader]
    lead = (
        f"“{counted.shown[leader].name}” {'fell' if later < earlier else 'rose'} from {share(earlier)} to "
        f"{share(later)} of {counted.unit}, by {comparison.stated(leader)}"
    )
    span = f"From the earlier half of the posts to the later (divided at {_day(middle)})"
    tested = plural(comparison.tested, counted.noun)
    if comparison.clear:
        moved = f"{rose or 'none'} of {tested} rose clearly and {fell or 'none'} fell"
        sentence = f"{span}, {moved}; most of all, {lead}."
    elif comparison.tested:
        sentence = f"{span}, none of {tested} changed clearly; {lead}, which may be chance."
    else:
        sentence = f"{span}, no change can be tested; among these posts {lead}."
    axis_title = f"Change in the share of {counted.unit}, later {MINUS} earlier half (percentage points)"
    return _noted(
        comparison, comparison.finding("trend", f"Rising and falling {counted.noun}s", axis_title, sentence)
    )


def event(counted: Counted) -> Finding:
    times = times_of(counted)
    if not (mark := marked(counted)):
        raise InputError("Mark a date above, to compare the posts before it with those after.")
    if not times.min() < mark[0] <= times.max():  # type: ignore[operator]
        raise InputError(
            f"Mark a date between {_day(times.min())} and {_day(times.max())}, where these posts lie."
        )
    comparison = _around(counted, mark[0], ("After", "Before"), ("More after", "More before"))
    sentence = difference_in_words(comparison, f"before and after {_named(*mark)}", ("after", "before"))
    name = mark[1] or _day(mark[0])
    axis_title = f"Change in the share of {counted.unit}, after {MINUS} before {name} (percentage points)"
    finding = comparison.finding("event", f"Before and after {_named(*mark)}", axis_title, sentence)
    return _noted(comparison, finding)


def _around(
    counted: Counted, moment: datetime, names: tuple[str, str], legends: tuple[str, str]
) -> Comparison:
    period = (times_of(counted) < moment).cast(pl.Int32).fill_null(-1).to_numpy()
    later, earlier = (
        Side(name, legend, shade, partial(counted.question.posts_url, **{end: as_query(moment)}))
        for name, legend, shade, end in zip(names, legends, (RISEN, FALLEN), ("since", "before"), strict=True)
    )
    return Comparison(counted, comparing.difference(counted.posts(period), period), (later, earlier))


def _noted(comparison: Comparison, finding: Finding) -> Finding:
    finding.notes = unsure_groups(
        comparison.counted, [side.name for side in comparison.sides], comparison.found.shares
    )
    return finding


def _most_changing(counts: np.ndarray, found: Estimates) -> list[int]:
    """By how far each group's posts lie from an even share in every bin."""
    totals = found.posts.reshape(*counts.shape[:2], 1)
    even = totals * counts.sum(axis=1, keepdims=True) / totals.sum(axis=1, keepdims=True).clip(1)
    return np.argsort(-np.abs(counts - even).sum(axis=(0, 1)), kind="stable")[:USUAL_PANELS].tolist()


def _points(
    counted: Counted,
    place: int,
    group: Group,
    bins: pl.DataFrame,
    found: Estimates,
    counts: np.ndarray,
    cells: slice,
) -> pl.DataFrame:
    category = counted.shown[place]
    figures = (
        pl.Series(name, getattr(found, name)[cells, place], nan_to_null=True)
        for name in ("value", "low", "high")
    )
    own = bins.with_columns(*figures, posts=counts[cells, place], total=found.posts[cells]).filter(
        pl.col("total") > 0
    )
    urls, hover = [], []
    for start, end, value, low, high, posts, total in own.rows():
        urls.append(
            counted.question.posts_url(category, group.term, since=as_query(start), before=as_query(end))
        )
        limits = "no interval" if low is None else interval(low, high, share)
        words = (
            category.name,
            f"{group}, from {_day(start)}",
            f"{share(value)} ({limits})",
            f"{posts:,} of {total:,} posts",
        )
        hover.append("<br>".join(map(plain, words)))
    return own.with_columns(
        pl.Series(URL, urls, pl.String),
        pl.Series("hover", hover, pl.String),
        name=pl.lit(category.name),
        group=pl.lit(group.name),
        partial=pl.col("low").is_null(),
    )


def _draw_mark(plot: go.Figure, panels: int, moment: datetime, name: str) -> None:
    at, line = f"{moment:%Y-%m-%d %H:%M:%S}", {"color": GREY, "dash": "dot", "width": 1.5}
    axes = ["", *map(str, range(2, panels + 1))]
    plot.update_layout(
        shapes=[
            {
                "type": "line",
                "x0": at,
                "x1": at,
                "y0": 0,
                "y1": 1,
                "xref": f"x{n}",
                "yref": f"y{n} domain",
                "line": line,
            }
            for n in axes
        ]
    )
    place = {"x": at, "y": 1, "yref": "y domain", "xanchor": "left", "yanchor": "top"}
    plot.add_annotation(text=plain(name or _day(moment), 30), showarrow=False, font={"size": 10}, **place)


def _day(moment: Any) -> str:
    clock = f", {moment:%H:%M} UTC" if (moment.hour, moment.minute) != (0, 0) else ""
    return f"{moment.day} {moment:%b %Y}{clock}"


def _named(moment: datetime, name: str) -> str:
    return f"“{name}” ({_day(moment)})" if name else _day(moment)
