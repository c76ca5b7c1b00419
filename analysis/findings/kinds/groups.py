"""Who talks about what."""

from functools import partial

import numpy as np
import plotly.graph_objects as go

from analysis.findings.counting import Counted
from analysis.findings.drawing import MOST_ROWS, SYMBOLS, Dot, dot_chart, dot_figure, dots, value_axis
from analysis.findings.finding import Finding, cell, interval, share
from analysis.findings.kinds.tested import Comparison, Side
from analysis.findings.question import Group, Question
from annotation.datasets.categories import Category
from annotation.stats.comparing import group_shares
from topicsite.exhibits.table import Cell, Table


def difference(counted: Counted) -> Finding:
    question, (first, second) = counted.question, counted.pair.groups
    one, other = (
        Side(each.name, f"More in {each}", each.colour, partial(_posts_url, question, each))
        for each in (first, second)
    )
    comparison = Comparison(counted, counted.pair.numbers, (one, other), counted.fixed)
    between = f"between “{first}” and “{second}” ({_columns(question)})"
    sentence = comparison.in_words(between, (f"in “{first}”", f"in “{second}”"))
    held = f", with {question.fixed} held fixed" if question.fixed else ""
    finding = comparison.finding(
        "difference", f"Which {counted.noun}s divide {first} and {second}{held}", sentence
    )
    if held and (left_out := int((counted.pair.numbers >= 0).sum() - comparison.found.shares.posts.sum())):
        finding.notes.append(
            f"Posts left out, since the other group has none with their “{question.fixed}”: {left_out:,}."
        )
    return finding


def shares(counted: Counted) -> Finding:
    return _Shares(counted).finding()


class _Shares:
    """`ranked` has the places of the categories, and `by_size` those of the groups, each largest first."""

    MOST_TABLE_ROWS = 1200

    def __init__(self, counted: Counted) -> None:
        self.counted, self.question = counted, counted.question
        split = counted.split.largest(max(2, self.MOST_TABLE_ROWS // len(counted.shown)))
        self.groups, count = split.groups, len(split.groups)
        self.found = group_shares(counted.posts(split.numbers), split.numbers, count, counted.fixed)
        self.counts = counted.counts(split.numbers, count)
        self.urls = [
            [
                _posts_url(self.question, group, each) * bool(n)
                for each, n in zip(counted.shown, own, strict=True)
            ]
            for group, own in zip(self.groups, self.counts, strict=True)
        ]
        self.ranked = np.argsort(
            -np.nan_to_num(self.found.value).T @ self.found.posts, kind="stable"
        ).tolist()
        self.by_size = sorted(range(count), key=lambda n: -self.groups[n].size)

    def finding(self) -> Finding:
        counted, found, ranked = self.counted, self.found, self.ranked
        cells = [(n, place) for place in ranked for n in range(len(self.groups))]
        table, groups = self._table(cells), sorted(self.by_size[: len(SYMBOLS)])
        most = MOST_ROWS if len(groups) < 3 else 2 * MOST_ROWS // len(groups)
        drawn = ranked if self.question.shows_all else ranked[:most]
        how_to_read = f"{table.how_to_read} Lines are 95\u202f% intervals."
        if len(drawn) < len(ranked):
            how_to_read += f" It shows the {len(drawn)} largest of {len(ranked)} {counted.noun}s."
        if len(groups) < len(counted.split.groups):
            how_to_read += f" It shows the {len(groups)} largest groups, and the table {len(self.groups)}."
        plot = dot_figure(
            [counted.shown[each].name for each in drawn],
            [self._dots(n, drawn, order, len(groups)) for order, n in enumerate(groups)],
            value_axis(f"Share of {counted.unit} (%)"),
            row_height=14 + 8 * len(groups),
        )
        chart = dot_chart("shares", how_to_read, plot, table, [self.urls[n][place] for n, place in cells])
        leaders = [(n, int(np.nan_to_num(found.value[n]).argmax())) for n in sorted(self.by_size[:2])]
        links = [(self.groups[n].name, url) for n, place in leaders if (url := self.urls[n][place])]
        figures, notes = (found.value, found.low, found.high), counted.unsure(self.groups, found)
        return Finding(
            self._in_words(leaders), links, chart, table, figures, notes, has_more_rows=len(ranked) > most
        )

    def _figures(self, n: int, place: int) -> list[float]:
        return [each[n, place] for each in (self.found.value, self.found.low, self.found.high)]

    def _table(self, cells: list[tuple[int, int]]) -> Table:
        counted, by = self.counted, self.question.by
        rows = [
            [
                Cell(counted.shown[place].name, colour=counted.shown[place].colour),
                self.groups[n].name,
                Cell(int(self.counts[n, place]), self.urls[n][place]),
                *(cell(each, share) for each in self._figures(n, place)),
            ]
            for n, place in cells
        ]
        title = f"Shares of {counted.noun}s" + (f" by {_columns(self.question)}" if by else "")
        how_to_read = f"The share of {counted.unit} in each {counted.noun}{', by group' * bool(by)}."
        columns = [counted.noun.title(), "Group", "Posts", "Share", "95 % from", "to"]
        return Table("shares-table", title, how_to_read, columns, rows)

    def _dots(self, n: int, drawn: list[int], order: int, count: int) -> go.Scatter:
        group, offset, own = self.groups[n], 0.7 * ((order + 0.5) / count - 0.5), []
        for row, place in enumerate(drawn):
            value, low, high = self._figures(n, place)
            words = [self.counted.shown[place].name, f"{group}: {share(value)}", interval(low, high, share)]
            own.append(Dot(row + offset, 100 * value, 100 * low, 100 * high, self.urls[n][place], words))
        return dots(group.name, group.colour, own, SYMBOLS[order])

    def _in_words(self, leaders: list[tuple[int, int]]) -> str:
        counted, parts = self.counted, list[str]()
        for n, place in leaders:
            value, low, high = self._figures(n, place)
            where = f" in “{self.groups[n]}”" if self.question.by else ""
            size = f"{share(value)} of {counted.unit} ({interval(low, high, share)})"
            parts.append(f"{where} {'it ' * bool(parts)}is “{counted.shown[place].name}”, with {size}")
        lead = f"By {_columns(self.question)}, the" if self.question.by else "The"
        return f"{lead} largest {counted.noun}{', and'.join(parts)}."


def _columns(question: Question) -> str:
    return question.by + (f", with {question.fixed} held fixed" if question.fixed else "")


def _posts_url(question: Question, group: Group, category: Category) -> str:
    return question.posts_url(category, group.term)
