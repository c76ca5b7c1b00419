"""Chance-corrected agreement: Cohen's kappa, Fleiss' kappa and Krippendorff's alpha."""

from dataclasses import dataclass
from typing import Literal, Self

import numpy as np
from numpy.typing import NDArray

from annotation.stats.votes import Codes, Votes

Floats = NDArray[np.float64]

Z_95 = 1.959963984540054
BANDS = ((0.2, "slight"), (0.4, "fair"), (0.6, "moderate"), (0.8, "substantial"))
NOTHING_SHARED = "Nothing has two answers to compare."
ONE_LABEL = "Every answer is the same, so agreement cannot be told from chance."


@dataclass(frozen=True)
class Figure:
    """A value over `n` items with its 95 % interval, or None and the `reason` in plain words.

    A defined figure lacks its interval where the data cannot give one, as with a single item.
    """

    value: float | None
    n: int = 0
    low: float | None = None
    high: float | None = None
    reason: str = ""

    @property
    def band(self) -> str:
        """Landis and Koch's (1977) word for a kappa of this size, read to two decimals as in their table."""
        if self.value is None:
            return ""
        shown = round(self.value, 2)
        return "poor" if shown < 0 else next((word for top, word in BANDS if shown <= top), "almost perfect")


@dataclass(frozen=True)
class Confusion:
    """The filled cells of two coders' square table. Sets of ticked labels make it too wide to hold whole."""

    first: Codes
    second: Codes
    counts: Codes
    width: int

    @classmethod
    def of(cls, first: Codes, second: Codes, width: int) -> Self:
        """From the two coders' labels of the same items."""
        cells, counts = np.unique(first.astype(np.int64) * width + second, return_counts=True)
        return cls(cells // width, cells % width, counts, width)

    def of_choice(self, chosen: NDArray[np.bool_]) -> "Confusion":
        """The table of whether an answer is among the `chosen` labels."""
        side = chosen.astype(np.int64)
        return Confusion(side[self.first], side[self.second], self.counts, 2)

    def table(self) -> Codes:
        table = np.zeros((self.width, self.width), dtype=np.int64)
        np.add.at(table, (self.first, self.second), self.counts)
        return table


def cohen_kappa(confusion: Confusion, weights: Literal["linear", "quadratic"] | None = None) -> Figure:
    """Cohen's kappa, with the interval of Fleiss, Cohen and Everitt (1969).

    With `weights`, a near miss on the ordered labels earns part credit.

    >>> cohen_kappa(Confusion.of(np.array([0, 0, 1, 1]), np.array([0, 1, 1, 1]), 2)).value
    0.5
    """
    a, b, n = confusion.first, confusion.second, int(confusion.counts.sum())
    if n == 0:
        return Figure(None, reason=NOTHING_SHARED)
    if (a == a[0]).all() and (b == a[0]).all():
        return Figure(None, n, reason=ONE_LABEL)
    shares = confusion.counts / n
    first, second = np.bincount(a, shares, confusion.width), np.bincount(b, shares, confusion.width)
    if weights is None:
        distance, from_first, from_second = (a != b) * 1.0, 1 - first, 1 - second
    else:
        steps = np.arange(confusion.width) / (confusion.width - 1)
        gaps = np.abs(steps[:, None] - steps) ** (1 if weights == "linear" else 2)
        distance, from_first, from_second = gaps[a, b], gaps @ first, gaps @ second
    observed, expected = float(shares @ distance), float(first @ from_second)
    influence = (distance - observed / expected * (from_second[a] + from_first[b])) / expected
    variance = (shares * (influence - (shares * influence).sum()) ** 2).sum() / n
    return _corrected(observed, expected, variance, n)


class Disagreement:
    """How far apart the labels of each item lie, for any number of coders an item."""

    def __init__(self, votes: Votes) -> None:
        """`votes` holds only items with two or more answers."""
        item, self._label, self._count = votes.tally()
        self._item = np.cumsum(np.diff(item, prepend=item[:1]) > 0)
        self._sizes = self._by_item(self._count)
        self._pairs = self._sizes * (self._sizes - 1)
        self._apart = (self._sizes**2 - self._by_item(self._count**2)) / self._pairs
        self._totals = np.bincount(self._label, self._count)
        self.n = len(self._sizes)

    def observed_agreement(self) -> Figure:
        """The share of an item's pairs of coders that agree, averaged over items; Wilson's interval."""
        if self.n == 0:
            return Figure(None, reason=NOTHING_SHARED)
        share = float(1 - self._apart.mean())
        # With more than two coders an item is less than a whole success or failure, and varies less.
        spread = float(self._apart.var())
        pull = Z_95**2 / self.n
        centre = (share + pull / 2) / (1 + pull)
        half = (pull * spread + pull**2 / 4) ** 0.5 / (1 + pull)
        return Figure(share, self.n, max(centre - half, 0.0), min(centre + half, 1.0))

    def fleiss_kappa(self) -> Figure:
        """Fleiss' kappa, each item weighing the same however many coders it had (Gwet 2014)."""
        if reason := self._why_undefined():
            return Figure(None, self.n, reason=reason)
        within = self._count / self._sizes[self._item]
        shares = np.bincount(self._label, within) / self.n
        by_chance = self._by_item(within * (1 - shares[self._label]))
        return self._pooled(self._apart, by_chance, np.ones(self.n))

    def fleiss_kappa_of(self, chosen: NDArray[np.bool_]) -> Figure:
        """Fleiss' kappa of whether an answer is among the `chosen` labels."""
        cells = np.flatnonzero(chosen[self._label])
        yes = np.bincount(self._item[cells], self._count[cells], self.n)
        within = yes / self._sizes
        share = within.mean()
        if share in (0, 1):
            return Figure(None, self.n, reason=ONE_LABEL)
        by_chance = within * (1 - share) + (1 - within) * share
        return self._pooled(2 * yes * (self._sizes - yes) / self._pairs, by_chance, np.ones(self.n))

    def krippendorff_alpha(self, ordinal: bool = False) -> Figure:
        """Krippendorff's alpha, with the nominal distance or the ordinal one (squared gap of mid-ranks)."""
        if reason := self._why_undefined():
            return Figure(None, self.n, reason=reason)
        total = self._totals.sum()
        shares = self._totals / total
        if ordinal:
            rank = np.cumsum(shares) - shares / 2 - 0.5
            sums = self._by_item(self._count * rank[self._label])
            squares = self._by_item(self._count * rank[self._label] ** 2)
            mixed = self._apart > 0
            apart = mixed * 2 * (self._sizes * squares - sums**2) / self._pairs
            by_chance = squares / self._sizes + shares @ rank**2
        else:
            apart = self._apart
            by_chance = self._by_item(self._count * (1 - shares[self._label])) / self._sizes
        # Alpha draws its chance pairs without replacement.
        return self._pooled(apart, by_chance * total / (total - 1), self._sizes / self._sizes.mean())

    def _why_undefined(self) -> str:
        if self.n == 0:
            return NOTHING_SHARED
        return ONE_LABEL if np.count_nonzero(self._totals) == 1 else ""

    def _by_item(self, values: NDArray[np.number]) -> Floats:
        return np.bincount(self._item, values.astype(np.float64)).astype(np.float64, copy=False)

    def _pooled(self, apart: Floats, by_chance: Floats, weight: Floats) -> Figure:
        """One minus the ratio of two weighted means, with the delta method's variance over items."""
        observed, expected = (weight * apart).mean(), (weight * by_chance).mean()
        influence = weight * (apart - observed - 2 * observed / expected * (by_chance - expected)) / expected
        return _corrected(observed, expected, influence.var() / max(self.n - 1, 1), self.n)


def _corrected(observed: float, expected: float, variance: float, n: int) -> Figure:
    value = float(1 - observed / expected)
    if n > 1 and observed == 0:
        # No disagreement leaves no variance. Use the largest rate of it that n items could have hidden.
        return Figure(1.0, n, max(float(1 - (1 - 0.025 ** (1 / n)) / expected), -1.0), 1.0)
    if variance < 1e-20:
        return Figure(value, n)
    half = Z_95 * float(variance) ** 0.5
    return Figure(value, n, min(max(value - half, -1.0), value), min(value + half, 1.0))
