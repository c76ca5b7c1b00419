"""A difference between two groups or two periods, tested in every category."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from analysis.findings.counting import Counted
from analysis.findings.drawing import MOST_ROWS, OPENS_DOT, PLOT_WIDTH, Dot, dot_figure, dots, value_axis
from analysis.findings.finding import Finding, cell, interval, points, share
from annotation.datasets.categories import Category
from annotation.stats.comparing import Tested
from topicsite.exhibits.chart import URL, Chart
from topicsite.exhibits.palette import GREY
from topicsite.exhibits.table import Cell, Table, p_cell

ALL_ROWS = "all"


@dataclass
class Side:
    """What a value above zero stands for, or one below."""

    name: str
    legend: str
    colour: str
    url: Callable[[Category], str]


@dataclass
class Comparison:
    counted: Counted
    found: Tested
    sides: tuple[Side, Side]

    @property
    def tested(self) -> int:
        return int(np.isfinite(self.found.p).sum())

    @property
    def clear(self) -> int:
        return int(self.found.is_clear.sum())

    @property
    def ranked(self) -> list[int]:
        """The clear ones first, each kind by size."""
        return np.lexsort((-np.nan_to_num(np.abs(self.found.value)), ~self.found.is_clear)).tolist()

    def stated(self, place: int, unit: str = "points") -> str:
        """Its size and interval, in the direction that it has."""
        found, sign = self.found, -1 if self.found.value[place] < 0 else 1
        low, high = sorted([sign * found.low[place], sign * found.high[place]])
        return f"{points(sign * found.value[place])} {unit} ({interval(low, high, points)})"

    def finding(self, slug: str, title: str, axis_title: str, sentence: str) -> Finding:
        counted, found, ranked = self.counted, self.found, self.ranked
        is_whole = counted.question.chosen("rows", ["", ALL_ROWS], "") == ALL_ROWS
        drawn = self._by_value(ranked if is_whole else ranked[:MOST_ROWS])
        how_to_read = (
            "Lines are 95\u202f% intervals. A filled dot stays clear of zero after allowing for "
            f"{self.tested} "
            "tests; an open one may be chance."
        )
        if len(drawn) < len(ranked):
            how_to_read += f" Of {len(ranked)} {counted.noun}s it shows the clear and then the largest."
        table = self._table(f"{slug}-table", title)
        data = table.data.with_columns(
            **{URL: np.array([self._url(each) for each in self._by_value(ranked)])}
        )
        plot = dot_figure(
            [counted.shown[each].name for each in drawn], self._dots(drawn), value_axis(axis_title)
        )
        plot.update_layout(showlegend=True, xaxis_rangemode="tozero")
        chart = Chart(slug, title, how_to_read, plot, data, PLOT_WIDTH, OPENS_DOT)
        leader = counted.shown[ranked[0]]
        links = {side.url(leader): side.name for side in self.sides}
        figures = found.value, found.low, found.high
        return Finding(
            sentence,
            [(name, url) for url, name in links.items() if url],
            chart,
            table,
            figures,
            has_more_rows=len(ranked) > MOST_ROWS,
        )

    def _by_value(self, places: Sequence[int]) -> list[int]:
        return sorted(places, key=lambda place: -np.nan_to_num(self.found.value[place]))

    def _url(self, place: int) -> str:
        return self.sides[int(self.found.value[place] < 0)].url(self.counted.shown[place])

    def _dots(self, drawn: list[int]) -> list[object]:
        found = self.found
        parts: list[list[Dot]] = [[], [], []]
        for row, place in enumerate(drawn):
            value, low, high = found.value[place], found.low[place], found.high[place]
            words = [
                self.counted.shown[place].name,
                f"{points(value)} points ({interval(low, high, points)})",
            ]
            part = parts[int(value < 0) if found.is_clear[place] else 2]
            part.append(Dot(row, 100 * value, 100 * low, 100 * high, self._url(place), words))
        above, below = self.sides
        traces = [
            (below.legend, below.colour, parts[1], "square"),
            ("Not clear", GREY, parts[2], "circle-open"),
            (above.legend, above.colour, parts[0], "circle"),
        ]
        return [dots(*each) for each in traces if each[2]]

    def _table(self, slug: str, title: str) -> Table:
        found, rows = self.found, []
        sides = list(enumerate(self.sides))
        for place in self._by_value(range(len(self.counted.shown))):
            category, is_clear = self.counted.shown[place], bool(found.is_clear[place])
            url = self.counted.question.posts_url(category)
            row = [Cell(category.name, url, colour=category.colour)]
            row += [cell(found.shares.value[n, place], share, side.url(category)) for n, side in sides]
            row += [cell(found.value[place], points, strong=is_clear)]
            row += [cell(limit[place], points) for limit in (found.low, found.high)]
            chances = (float(each[place]) for each in (found.p, found.adjusted))
            rows.append([*row, *(p_cell(p if np.isfinite(p) else None, is_clear) for p in chances)])
        columns = [
            self.counted.noun.title(),
            *(side.name for _, side in sides),
            "Difference",
            "95 % from",
            "to",
        ]
        how_to_read = (
            "Differences are in percentage points, and in a CSV file fractions. Each interval stands alone. "
            f"The adjusted p allows for all {self.tested} tests, by Holm's method; up to 0.05 it is in bold."
        )
        return Table(slug, title, how_to_read, [*columns, "p", "Adjusted p"], rows)
