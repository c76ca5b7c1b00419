"""A difference between two groups or two periods, tested in every category."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

import numpy as np
import plotly.graph_objects as go
from numpy.typing import NDArray

from analysis.findings.counting import Counted
from analysis.findings.drawing import MOST_ROWS, Dot, dot_chart, dot_figure, dots, key, value_axis
from analysis.findings.finding import MINUS, POINTS, Finding, cell, interval, plural, points, share
from annotation.datasets.categories import Category
from annotation.stats.comparing import Tested, difference
from topicsite.exhibits.palette import GREY
from topicsite.exhibits.table import Cell, Table, p_cell

SIDE_SYMBOLS = ("circle", "square")


@dataclass
class Side:
    name: str
    legend: str
    colour: str
    url: Callable[[Category], str]


class Comparison:
    """The first side's shares less the second's. `group` has each post's side, or -1."""

    def __init__(
        self,
        counted: Counted,
        group: NDArray[np.int32],
        sides: tuple[Side, Side],
        fixed: NDArray[np.int32] | None = None,
    ) -> None:
        self.counted, self.sides = counted, sides
        found = self.found = difference(counted.posts(group), group, fixed)
        self.tested, self.clear = int(np.isfinite(found.p).sum()), int(found.is_clear.sum())
        # The clear ones first, and each kind by size.
        self.ranked: list[int] = np.lexsort((-np.abs(found.value), ~found.is_clear)).tolist()
        self._counts = counted.counts(group, 2)
        self._widest = int(np.abs(found.value).argmax())

    def stated(self, place: int) -> str:
        return stated(self.found, place)

    def in_words(self, between: str, where: tuple[str, str]) -> str:
        counted, leader = self.counted, self.ranked[0]
        more, shares = int(self.found.value[leader] < 0), self.found.shares.value[:, leader]
        lead = (
            f"“{counted.shown[leader].name}”, with {share(shares[more])} of {counted.unit} {where[more]} "
            f"against {share(shares[1 - more])} {where[1 - more]}, a difference of {self.stated(leader)}"
        )
        tested = plural(self.tested, counted.noun)
        if self.clear:
            verb, most = ("differs", ":") if self.clear == 1 else ("differ", ", most of all")
            return f"Of {tested}, {self.clear} {verb} clearly {between}{most} {lead}{self._wider()}."
        if self.tested:
            return (
                f"Of {tested}, none differs clearly {between}; the largest gap, perhaps chance, is in {lead}."
            )
        return f"Nothing can be tested {between}; among these posts the largest gap is in {lead}."

    def finding(self, slug: str, title: str, sentence: str) -> Finding:
        counted, found, ranked = self.counted, self.found, self.ranked
        drawn = self._by_value(ranked if counted.question.shows_all else self._surest())
        how_to_read = (
            "Lines are 95\u202f% intervals. A filled dot stays clear of zero after allowing for "
            f"{plural(self.tested, 'test')}; an open one may be chance."
        )
        if len(drawn) < len(ranked):
            how_to_read += f" It shows {counted.noun}s whose intervals miss zero, then the widest gaps."
        names = [side.name for side in self.sides]
        xaxis = value_axis(
            f"Difference in the share of {counted.unit}, {names[0]} {MINUS} {names[1]} {POINTS}"
        )
        plot = dot_figure([counted.shown[each].name for each in drawn], self._traces(drawn), xaxis)
        everything = self._by_value(ranked)
        table = self._table(f"{slug}-table", title, everything)
        chart = dot_chart(slug, how_to_read, plot, table, list(map(self._url, everything)))
        links = [(name, url) for n, name in enumerate(names) if (url := self._posts_url(n, ranked[0]))]
        figures, notes = (found.value, found.low, found.high), counted.unsure(names, found.shares)
        return Finding(sentence, links, chart, table, figures, notes, has_more_rows=len(ranked) > MOST_ROWS)

    def _wider(self) -> str:
        """With few authors the widest gap is often not a clear one."""
        if self.found.is_clear[self._widest]:
            return ""
        name, side = (
            self.counted.shown[self._widest].name,
            self.sides[int(self.found.value[self._widest] < 0)],
        )
        return (
            f"; “{name}” leans more, to “{side.name}” by {self.stated(self._widest)}, but that may be chance"
        )

    def _surest(self) -> list[int]:
        apart = [place for place in self.ranked if sureness(self.found, place) > 0]
        return [*dict.fromkeys([self.ranked[0], self._widest, *apart, *self.ranked])][:MOST_ROWS]

    def _by_value(self, places: Iterable[int]) -> list[int]:
        return sorted(places, key=lambda place: -self.found.value[place])

    def _url(self, place: int) -> str:
        return self._posts_url(int(self.found.value[place] < 0), place)

    def _posts_url(self, side: int, place: int) -> str:
        return self.sides[side].url(self.counted.shown[place]) if self._counts[side, place] else ""

    def _traces(self, drawn: list[int]) -> list[go.Scatter]:
        found = self.found
        parts: dict[tuple[int, bool], list[Dot]] = {}
        for row, place in enumerate(drawn):
            dot = difference_dot(row, found, place, self.counted.shown[place].name, self._url(place))
            parts.setdefault((int(found.value[place] < 0), bool(found.is_clear[place])), []).append(dot)
        traces = [
            dots(
                "",
                self.sides[n].colour,
                own,
                SIDE_SYMBOLS[n] + "-open" * (not is_clear),
            )
            for (n, is_clear), own in parts.items()
        ]
        keys = [key(self.sides[n].legend, self.sides[n].colour, SIDE_SYMBOLS[n]) for n in (1, 0)]
        return [*traces, *keys, key("Open: not clear", GREY, "circle-open")]

    def _table(self, slug: str, title: str, places: list[int]) -> Table:
        found, rows = self.found, []
        for place in places:
            category, is_clear = self.counted.shown[place], bool(found.is_clear[place])
            row = [Cell(category.name, colour=category.colour)]
            row += [cell(found.shares.value[n, place], share, self._posts_url(n, place)) for n in (0, 1)]
            row += [
                cell(each[place], points, strong=is_clear) for each in (found.value, found.low, found.high)
            ]
            chances = (float(each[place]) for each in (found.p, found.adjusted))
            rows.append([*row, *(p_cell(p if np.isfinite(p) else None, is_clear) for p in chances)])
        columns = [
            self.counted.noun.title(),
            *(side.name for side in self.sides),
            "Difference",
            "95 % from",
            "to",
        ]
        how_to_read = (
            "Differences are in percentage points; a CSV file has fractions. Each interval stands alone. The "
            f"adjusted p allows for {plural(self.tested, 'test')} (Holm), and a row is bold where it is "
            "0.05 or less."
        )
        return Table(slug, title, how_to_read, [*columns, "p", "Adjusted p"], rows)


def stated(found: Tested, place: int) -> str:
    """A difference's size and interval, in the direction that it has."""
    sign = -1 if found.value[place] < 0 else 1
    low, high = sorted([sign * found.low[place], sign * found.high[place]])
    return f"{points(sign * found.value[place])} points ({interval(low, high, points)})"


def sureness(found: Tested, place: int) -> float:
    """How far its interval stays from zero. With no interval, its size."""
    return float(np.nan_to_num(max(found.low[place], -found.high[place]), nan=abs(found.value[place])))


def difference_dot(row: int, found: Tested, place: int, name: str, url: str) -> Dot:
    value, low, high = (each[place] for each in (found.value, found.low, found.high))
    words = [name, f"{points(value)} points ({interval(low, high, points)})"]
    return Dot(row, 100 * value, 100 * low, 100 * high, url, words)
