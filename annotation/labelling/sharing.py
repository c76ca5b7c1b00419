"""Shares a round's posts out among its coders."""

import random
from collections.abc import Collection, Sequence


class Workloads:
    """How many posts each coder has to do. Ties go by chance, so that every pair of coders overlaps."""

    def __init__(self, coders: Sequence[int], seed: int) -> None:
        self.load = dict.fromkeys(coders, 0)
        self._chance = random.Random(seed)

    def lightest(self, excluded: Collection[int | None]) -> int | None:
        eligible = [coder for coder in self.load if coder not in excluded]
        return min(eligible, key=lambda coder: self.load[coder] + self._chance.random(), default=None)

    def take(self, excluded: Collection[int | None]) -> int | None:
        """The coder for one more slot of an item that `excluded` have; None where nobody is left."""
        coder = self.lightest(excluded)
        if coder is not None:
            self.load[coder] += 1
        return coder

    def relieve(self, coder: int, excluded: Collection[int | None]) -> int:
        """Who should do one of `coder`'s slots: they, unless someone else has clearly less to do."""
        if self.load[coder] <= sum(self.load.values()) // len(self.load):
            return coder
        other = self.lightest(excluded)
        if other is None or self.load[coder] <= self.load[other] + 1:
            return coder
        self.load[coder] -= 1
        self.load[other] += 1
        return other
