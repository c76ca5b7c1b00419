"""The differences between two sides' shares, a dot for each category."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
import plotly.graph_objects as go

from analysis.figures.dots import MOST_ROWS, Dot, dot_figure, dots, key, value_axis
from analysis.figures.words import MINUS, POINTS, interval, plural, points
from annotation.stats.comparing import Tested
from topicsite.exhibits.palette import GREY

SIDE_SYMBOLS = ("circle", "square")


@dataclass
class DrawnSide:
    name: str
    legend: str
    colour: str


class Differences:
    """`names` are those of the categories that were tested, and a place is one's position among them."""

    def __init__(self, found: Tested, names: Sequence[str], sides: Sequence[DrawnSide]) -> None:
        self.found, self.names, self.sides = found, names, sides
        self.tested, self.clear = int(np.isfinite(found.p).sum()), int(found.is_clear.sum())
        # The clear ones first, and each kind by size.
        self.ranked: list[int] = np.lexsort((-np.abs(found.value), ~found.is_clear)).tolist()
        self._widest = int(np.abs(found.value).argmax())

    def drawn(self, noun: str, unit: str, shows_all: bool) -> tuple[go.Figure, str]:
        """The figure, and how to read it."""
        drawn = self._by_value(self.ranked if shows_all else self._surest())
        how_to_read = (
            "Lines are 95\u202f% intervals. A filled dot stays clear of zero after allowing for "
            f"{plural(self.tested, 'test')}; an open one may be chance."
        )
        if len(drawn) < len(self.ranked):
            how_to_read += f" It shows {noun}s whose intervals miss zero, then the widest gaps."
        first, second = (side.name for side in self.sides)
        xaxis = value_axis(f"Difference in the share of {unit}, {first} {MINUS} {second} {POINTS}")
        return dot_figure([self.names[each] for each in drawn], self._traces(drawn), xaxis), how_to_read

    def _url(self, place: int) -> str:
        """Where a dot leads, on a page."""
        return ""

    def _surest(self) -> list[int]:
        apart = [place for place in self.ranked if sureness(self.found, place) > 0]
        return [*dict.fromkeys([self.ranked[0], self._widest, *apart, *self.ranked])][:MOST_ROWS]

    def _by_value(self, places: Iterable[int]) -> list[int]:
        return sorted(places, key=lambda place: -self.found.value[place])

    def _traces(self, drawn: list[int]) -> list[go.Scatter]:
        found = self.found
        parts: dict[tuple[int, bool], list[Dot]] = {}
        for row, place in enumerate(drawn):
            dot = difference_dot(row, found, place, self.names[place], self._url(place))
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


def sureness(found: Tested, place: int) -> float:
    """How far its interval stays from zero. With no interval, its size."""
    return float(np.nan_to_num(max(found.low[place], -found.high[place]), nan=abs(found.value[place])))


def difference_dot(row: int, found: Tested, place: int, name: str, url: str) -> Dot:
    value, low, high = (each[place] for each in (found.value, found.low, found.high))
    words = [name, f"{points(value)} points ({interval(low, high, points)})"]
    return Dot(row, 100 * value, 100 * low, 100 * high, url, words)
