"""Who talks about what."""

from functools import partial

import numpy as np
import polars as pl

from analysis.figures.shares import GroupShares
from analysis.figures.words import interval, share
from analysis.findings.counting import Counted
from analysis.findings.drawing import dot_chart
from analysis.findings.finding import Finding, cell
from analysis.findings.kinds.tested import Comparison, Side
from analysis.findings.question import Group, Question
from annotation.datasets.categories import Category
from annotation.stats.comparing import group_shares
from topicsite.exhibits.table import Cell, Table

RECORD = pl.Schema(
    {"number": int, "name": str, "group": str, "posts": int, "share": float, "low": float, "high": float}
)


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


class _Shares(GroupShares):
    MOST_TABLE_ROWS = 1200

    def __init__(self, counted: Counted) -> None:
        self.counted, self.question = counted, counted.question
        split = counted.split.largest(max(2, self.MOST_TABLE_ROWS // len(counted.shown)))
        self.groups, count = split.groups, len(split.groups)
        found = group_shares(counted.posts(split.numbers), split.numbers, count, counted.fixed)
        super().__init__(found, [each.name for each in counted.shown], self.groups)
        self.counts = counted.counts(split.numbers, count)
        self.urls = [
            [
                _posts_url(self.question, group, each) * bool(n)
                for each, n in zip(counted.shown, own, strict=True)
            ]
            for group, own in zip(self.groups, self.counts, strict=True)
        ]

    def finding(self) -> Finding:
        counted, found, ranked = self.counted, self.found, self.ranked
        cells = [(n, place) for place in ranked for n in range(len(self.groups))]
        table = self._table(cells)
        plot, note = self.drawn(counted.noun, counted.unit, self.question.shows_all)
        how_to_read = f"{table.how_to_read} {note}"
        if len(self.drawn_groups) < len(counted.split.groups):
            how_to_read += (
                f" It shows the {len(self.drawn_groups)} largest groups, and the table {len(self.groups)}."
            )
        chart = dot_chart("shares", how_to_read, plot, table, [self.urls[n][place] for n, place in cells])
        leaders = [(n, int(np.nan_to_num(found.value[n]).argmax())) for n in sorted(self.by_size[:2])]
        links = [(self.groups[n].name, url) for n, place in leaders if (url := self.urls[n][place])]
        figures, notes = (found.value, found.low, found.high), counted.unsure(self.groups, found)
        return Finding(
            self._in_words(leaders),
            links,
            chart,
            table,
            figures,
            notes,
            has_more_rows=len(ranked) > self.most_rows,
            records=self._records(cells),
            singled_out=[counted.shown[place] for _, place in leaders],
        )

    def _records(self, cells: list[tuple[int, int]]) -> pl.DataFrame:
        shown, groups, counts = self.counted.shown, self.groups, self.counts
        rows = [
            (
                shown[place].number,
                shown[place].name,
                groups[n].name,
                counts[n, place],
                *self._figures(n, place),
            )
            for n, place in cells
        ]
        return pl.DataFrame(rows, RECORD, orient="row").fill_nan(None)

    def _url(self, n: int, place: int) -> str:
        return self.urls[n][place]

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

    def _in_words(self, leaders: list[tuple[int, int]]) -> str:
        counted, parts = self.counted, list[str]()
        for n, place in leaders:
            value, low, high = self._figures(n, place)
            where = f" in “{self.groups[n]}”" if self.question.by else ""
            size = f"{share(value)} of {counted.unit} ({interval(low, high, share)})"
            name = "the same" if parts and place == leaders[0][1] else f"“{counted.shown[place].name}”"
            parts.append(f"{where} {'it ' * bool(parts)}is {name}, with {size}")
        lead = f"By {_columns(self.question)}, the" if self.question.by else "The"
        return f"{lead} largest {counted.noun}{', and'.join(parts)}."


def _columns(question: Question) -> str:
    return question.by + (f", with {question.fixed} held fixed" if question.fixed else "")


def _posts_url(question: Question, group: Group, category: Category) -> str:
    return question.posts_url(category, group.term)
