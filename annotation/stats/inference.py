"""Seeded intervals and tests for comparing systems over stories, seeds or any other paired units."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

DRAWS = 10_000
_CELLS_AT_ONCE = 2_000_000


def bootstrap_interval(values: ArrayLike, seed: int = 0, draws: int = DRAWS) -> tuple[float, float] | None:
    """The 95 % percentile bootstrap interval of the mean, or None for fewer than two values."""
    sample = np.sort(np.asarray(values, dtype=np.float64))
    n = len(sample)
    if n < 2:
        return None
    random = np.random.default_rng(seed)
    means = [sample[random.integers(n, size=(rows, n))].mean(axis=1) for rows in _batches(draws, n)]
    low, high = np.quantile(np.concatenate(means), [0.025, 0.975])
    return float(low), float(high)


def paired_test(first: ArrayLike, second: ArrayLike, seed: int = 0, draws: int = DRAWS) -> float | None:
    """The two-sided p-value of Fisher's randomisation test of equal means, or None for under two pairs.

    It is exact where at most 14 pairs differ, and otherwise rests on `draws` random sign flips.

    >>> paired_test([1, 1, 1], [0, 0, 0])
    0.25
    """
    differences = np.asarray(first, dtype=np.float64) - np.asarray(second, dtype=np.float64)
    if len(differences) < 2:
        return None
    differences = np.sort(differences[differences != 0])
    n = len(differences)
    observed = abs(differences.sum()) - 1e-9 * np.abs(differences).sum()
    if n <= 14:
        flips = np.arange(2**n)[:, None] >> np.arange(n) & 1
        return float((np.abs((1 - 2 * flips) @ differences) >= observed).mean())
    random = np.random.default_rng(seed)
    as_large = sum(
        int((np.abs(random.choice([-1.0, 1.0], size=(rows, n)) @ differences) >= observed).sum())
        for rows in _batches(draws, n)
    )
    return (as_large + 1) / (draws + 1)


def holm(p_values: Sequence[float | None]) -> list[float | None]:
    """Holm's correction for making all these tests at once. A None stays None and is no test.

    >>> holm([0.01, None, 0.04])
    [0.02, None, 0.04]
    """
    ordered = sorted((p, position) for position, p in enumerate(p_values) if p is not None)
    adjusted: list[float | None] = [None] * len(p_values)
    highest = 0.0
    for rank, (p, position) in enumerate(ordered):
        adjusted[position] = highest = max(highest, min(p * (len(ordered) - rank), 1.0))
    return adjusted


def _batches(draws: int, n: int) -> list[int]:
    rows = max(_CELLS_AT_ONCE // n, 1)
    return [min(rows, draws - start) for start in range(0, draws, rows)]
