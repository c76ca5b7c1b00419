"""A difference between two groups or two periods, tested in every category."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from analysis.figures.differences import Differences, DrawnSide
from analysis.figures.dots import MOST_ROWS
from analysis.figures.words import interval, plural, points, share
from analysis.findings.counting import Counted
from analysis.findings.drawing import dot_chart
from analysis.findings.finding import Finding, cell
from annotation.datasets.categories import Category
from annotation.stats.comparing import Tested, difference
from topicsite.exhibits.table import Cell, Table, p_cell


@dataclass
class Side(DrawnSide):
    url: Callable[[Category], str]


class Comparison(Differences):
    """The first side's shares less the second's. `group` has each post's side, or -1."""

    def __init__(
        self,
        counted: Counted,
        group: NDArray[np.int32],
        sides: tuple[Side, Side],
        fixed: NDArray[np.int32] | None = None,
    ) -> None:
        self.counted, self._urls = counted, [side.url for side in sides]
        found = difference(counted.posts(group), group, fixed)
        super().__init__(found, [each.name for each in counted.shown], sides)
        self._counts = counted.counts(group, 2)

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
            return f"Of {tested}, {self.clear} {verb} clearly {between}{most} {lead}.{self._wider()}"
        if self.tested:
            return (
                f"Of {tested}, none differs clearly {between}; the largest gap, perhaps chance, is in {lead}."
            )
        return f"Nothing can be tested {between}; among these posts the largest gap is in {lead}."

    def finding(self, slug: str, title: str, sentence: str) -> Finding:
        counted, found, ranked = self.counted, self.found, self.ranked
        plot, how_to_read = self.drawn(counted.noun, counted.unit, counted.question.shows_all)
        names = [side.name for side in self.sides]
        everything = self._by_value(ranked)
        table = self._table(f"{slug}-table", title, everything)
        chart = dot_chart(slug, how_to_read, plot, table, list(map(self._url, everything)))
        links = [(name, url) for n, name in enumerate(names) if (url := self._posts_url(n, ranked[0]))]
        figures, notes = (found.value, found.low, found.high), counted.unsure(names, found.shares)
        places = dict.fromkeys([*ranked[: max(1, self.clear)], self._widest])
        return Finding(
            sentence,
            links,
            chart,
            table,
            figures,
            notes,
            has_more_rows=len(ranked) > MOST_ROWS,
            singled_out=[counted.shown[place] for place in places],
        )

    def _wider(self) -> str:
        """With few authors the widest gap is often not a clear one."""
        if self.found.is_clear[self._widest]:
            return ""
        name, side = (
            self.counted.shown[self._widest].name,
            self.sides[int(self.found.value[self._widest] < 0)],
        )
        gap = f"“{name}” leans to “{side.name}” by {self.stated(self._widest)}"
        return f" The widest gap may be chance: {gap}."

    def _url(self, place: int) -> str:
        return self._posts_url(int(self.found.value[place] < 0), place)

    def _posts_url(self, side: int, place: int) -> str:
        return self._urls[side](self.counted.shown[place]) if self._counts[side, place] else ""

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
