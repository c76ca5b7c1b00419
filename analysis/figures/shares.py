"""Each group's shares of the categories, as dots on their intervals."""

from collections.abc import Sequence

import numpy as np
import plotly.graph_objects as go

from analysis.figures.dots import MOST_ROWS, SYMBOLS, Dot, dot_figure, dots, value_axis
from analysis.figures.named import DrawnGroup
from analysis.figures.words import interval, share
from annotation.stats.comparing import Estimates


class GroupShares:
    """`ranked` has the places of the categories, and `by_size` those of the groups, each largest first."""

    def __init__(self, found: Estimates, names: Sequence[str], groups: Sequence[DrawnGroup]) -> None:
        self.found, self.names, self._groups = found, names, groups
        self.ranked: list[int] = np.argsort(
            -np.nan_to_num(found.value).T @ found.posts, kind="stable"
        ).tolist()
        self.by_size = sorted(range(len(groups)), key=lambda n: -groups[n].size)
        self.drawn_groups = sorted(self.by_size[: len(SYMBOLS)])
        count = len(self.drawn_groups)
        self.most_rows = MOST_ROWS if count < 3 else 2 * MOST_ROWS // count

    def drawn(self, noun: str, unit: str, shows_all: bool) -> tuple[go.Figure, str]:
        """The figure, and what a caption says of its lines and rows."""
        drawn = self.ranked if shows_all else self.ranked[: self.most_rows]
        note = "Lines are 95\u202f% intervals."
        if len(drawn) < len(self.ranked):
            note += f" It shows the {len(drawn)} largest of {len(self.ranked)} {noun}s."
        plot = dot_figure(
            [self.names[each] for each in drawn],
            [self._dots(n, drawn, order) for order, n in enumerate(self.drawn_groups)],
            value_axis(f"Share of {unit} (%)"),
            row_height=14 + 8 * len(self.drawn_groups),
        )
        return plot, note

    def _url(self, n: int, place: int) -> str:
        """Where a dot leads, on a page."""
        return ""

    def _figures(self, n: int, place: int) -> list[float]:
        return [each[n, place] for each in (self.found.value, self.found.low, self.found.high)]

    def _dots(self, n: int, drawn: list[int], order: int) -> go.Scatter:
        group, offset, own = self._groups[n], 0.7 * ((order + 0.5) / len(self.drawn_groups) - 0.5), []
        for row, place in enumerate(drawn):
            value, low, high = self._figures(n, place)
            words = [self.names[place], f"{group.name}: {share(value)}", interval(low, high, share)]
            own.append(Dot(row + offset, 100 * value, 100 * low, 100 * high, self._url(n, place), words))
        return dots(group.name, group.colour, own, SYMBOLS[order])
