"""Who talks about what."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from analysis.findings.counting import Counted
from analysis.findings.drawing import (
    MOST_ROWS,
    OPENS_DOT,
    PLOT_WIDTH,
    SYMBOLS,
    Dot,
    dot_figure,
    dots,
    value_axis,
)
from analysis.findings.finding import MINUS, Finding, cell, interval, plural, share
from analysis.findings.kinds.tested import ALL_ROWS, Comparison, Side
from analysis.findings.question import Group, Question, Split
from annotation.datasets.categories import Category
from annotation.stats import comparing
from annotation.stats.comparing import Estimates
from topicsite.exhibits.chart import URL, Chart
from topicsite.exhibits.table import Cell, Table

MOST_TABLE_ROWS = 1200


def difference(counted: Counted) -> Finding:
    question, (first, second) = counted.question, counted.pair.groups
    found = comparing.difference(counted.posts(counted.pair.numbers), counted.pair.numbers, counted.fixed)
    sides = [
        Side(each.name, f"More in {each.name}", each.colour, partial(group_url, question, each))
        for each in (first, second)
    ]
    comparison = Comparison(counted, found, (sides[0], sides[1]))
    between = f"“{first}” and “{second}” ({about_columns(question)})"
    finding = comparison.finding(
        "difference",
        f"Which {counted.noun}s divide {first} and {second}",
        f"Difference in the share of {counted.unit}, {first} {MINUS} {second} (percentage points)",
        difference_in_words(comparison, f"between {between}", (f"in “{first}”", f"in “{second}”")),
    )
    finding.notes = unsure_groups(counted, counted.pair.groups, found.shares)
    return finding


def difference_in_words(comparison: Comparison, between: str, where: tuple[str, str]) -> str:
    counted, found, leader = comparison.counted, comparison.found, comparison.ranked[0]
    more, less = (1, 0) if found.value[leader] < 0 else (0, 1)
    shares = found.shares.value[:, leader]
    lead = (
        f"“{counted.shown[leader].name}”, with {share(shares[more])} of {counted.unit} {where[more]} against "
        f"{share(shares[less])} {where[less]}, a difference of {comparison.stated(leader)}"
    )
    tested = plural(comparison.tested, counted.noun)
    if comparison.clear:
        verb = "differs" if comparison.clear == 1 else "differ"
        return f"Of {tested}, {comparison.clear} {verb} clearly {between}, most of all {lead}."
    if comparison.tested:
        return f"Of {tested}, none differs clearly {between}; the largest gap, perhaps chance, is in {lead}."
    return f"Nothing can be tested {between}; among these posts the largest gap is in {lead}."


def shares(counted: Counted) -> Finding:
    question, split = counted.question, counted.split.largest(max(2, MOST_TABLE_ROWS // len(counted.shown)))
    found = comparing.group_shares(
        counted.posts(split.numbers), split.numbers, len(split.groups), counted.fixed
    )
    counts = counted.counts(split.numbers, len(split.groups))
    urls = [[group_url(question, group, each) for each in counted.shown] for group in split.groups]
    ranked = np.argsort(-np.nan_to_num(found.value).T @ found.posts, kind="stable").tolist()
    title = f"Shares of {counted.noun}s" + (f" by {question.columns[question.by]}" if question.by else "")
    cells = [(n, place) for place in ranked for n in range(len(split.groups))]
    rows = [
        [
            Cell(counted.shown[place].name, colour=counted.shown[place].colour),
            split.groups[n].name,
            Cell(int(counts[n, place]), urls[n][place] if counts[n, place] else ""),
            *(cell(each[n, place], share) for each in (found.value, found.low, found.high)),
        ]
        for n, place in cells
    ]
    how_to_read = f"The share of {counted.unit} in each {counted.noun}{', by group' * bool(question.by)}."
    columns = [counted.noun.title(), "Group", "Posts", "Share", "95 % from", "to"]
    table = Table("shares-table", title, how_to_read, columns, rows)

    by_size = sorted(range(len(split.groups)), key=lambda n: -split.groups[n].size)
    groups = sorted(by_size[: len(SYMBOLS)])
    most = MOST_ROWS if len(groups) < 3 else 2 * MOST_ROWS // len(groups)
    drawn = ranked if question.chosen("rows", ["", ALL_ROWS], "") else ranked[:most]
    how_to_read += " Lines are 95\u202f% intervals."
    if len(drawn) < len(ranked):
        how_to_read += f" It shows the {len(drawn)} largest of {len(ranked)} {counted.noun}s."
    if len(groups) < len(counted.split.groups):
        how_to_read += f" It shows the {len(groups)} largest groups, and the table {len(split.groups)}."
    traces = []
    for order, n in enumerate(groups):
        offset, own = 0.7 * ((order + 0.5) / len(groups) - 0.5), []
        for row, place in enumerate(drawn):
            value, low, high = (each[n, place] for each in (found.value, found.low, found.high))
            words = [
                counted.shown[place].name,
                f"{split.groups[n]}: {share(value)}",
                interval(low, high, share),
            ]
            own.append(Dot(row + offset, 100 * value, 100 * low, 100 * high, urls[n][place], words))
        traces.append(dots(split.groups[n].name, split.groups[n].colour, own, SYMBOLS[order]))
    xaxis = value_axis(f"Share of {counted.unit} (%)", rangemode="tozero")
    plot = dot_figure([counted.shown[each].name for each in drawn], traces, xaxis, 14 + 8 * len(groups))
    data = table.data.with_columns(**{URL: np.array([urls[n][place] for n, place in cells])})
    chart = Chart("shares", title, how_to_read, plot, data, PLOT_WIDTH, OPENS_DOT)

    leaders = [(n, int(np.nan_to_num(found.value[n]).argmax())) for n in sorted(by_size[:2])]
    return Finding(
        _largest_in_words(counted, split, found, leaders),
        [(split.groups[n].name, urls[n][place]) for n, place in leaders if urls[n][place]],
        chart,
        table,
        (found.value, found.low, found.high),
        unsure_groups(counted, split.groups, found),
        has_more_rows=len(ranked) > most,
    )


def _largest_in_words(
    counted: Counted, split: Split, found: Estimates, leaders: list[tuple[int, int]]
) -> str:
    question, parts = counted.question, []
    for n, place in leaders:
        where = f" in “{split.groups[n]}”" if question.by else ""
        limits = interval(found.low[n, place], found.high[n, place], share)
        size = f"{share(found.value[n, place])} of {counted.unit} ({limits})"
        parts.append(f"{where} {'it ' * bool(parts)}is “{counted.shown[place].name}”, with {size}")
    lead = f"By {about_columns(question)}, the" if question.by else "The"
    return f"{lead} largest {counted.noun}{', and'.join(parts)}."


def about_columns(question: Question) -> str:
    held = f", with {question.columns[question.fixed]} held fixed" if question.fixed else ""
    return question.columns[question.by] + held


def group_url(question: Question, group: Group, category: Category) -> str:
    return question.posts_url(category, group.term)


def unsure_groups(counted: Counted, groups: Sequence[object], found: Estimates) -> list[str]:
    """Which groups have no interval, and why."""
    lacking = np.flatnonzero(~np.isfinite(found.low).any(axis=1))
    if not len(lacking):
        return []

    def facts(n: int) -> str:
        coded = f", {plural(int(found.coded[n]), 'coded text')}" if counted.sample else ""
        return f"“{groups[n]}” ({plural(int(found.clusters[n]), counted.cluster_noun)}{coded})"

    more = f" and {len(lacking) - 4} more" if len(lacking) > 4 else ""
    own = " A group with too few coded texts keeps the model's own shares." if counted.sample else ""
    return [f"Too little stands behind {', '.join(map(facts, lacking[:4]))}{more} for an interval.{own}"]
