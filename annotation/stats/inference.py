"""Seeded intervals and tests for comparing systems over stories, seeds or any other paired units."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np
from numpy.typing import ArrayLike, NDArray

DRAWS = 10_000
_CELLS_AT_ONCE = 1_000_000


def bootstrap_interval(values: ArrayLike, seed: int = 0, draws: int = DRAWS) -> tuple[float, float] | None:
    """The 95 % percentile bootstrap interval of the mean, or None for fewer than two values."""
    sample = np.sort(np.asarray(values, dtype=np.float64))
    n = len(sample)
    if n < 2:
        return None
    means = [
        sample[0] + _resamples(seed, batch, n) @ (sample - sample[0]) / n for batch in _batches(draws, n)
    ]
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
    differences = np.sort(differences)
    observed = abs(differences.sum()) - 1e-9 * np.abs(differences).sum()
    if np.count_nonzero(differences) <= 14:
        sums = np.zeros(1)
        for difference in differences[differences != 0]:
            sums = np.concatenate([sums + difference, sums - difference])
        return float((np.abs(sums) >= observed).mean())
    n = len(differences)
    as_large = sum(
        int((np.abs(_signs(seed, batch, n) @ differences) >= observed).sum()) for batch in _batches(draws, n)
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


def _batches(draws: int, n: int) -> list[range]:
    rows = max(_CELLS_AT_ONCE // n, 1)
    return [range(start, min(start + rows, draws)) for start in range(0, draws, rows)]


# A table of scores asks for the same draws in every cell.
@lru_cache(maxsize=2)
def _resamples(seed: int, batch: range, n: int) -> NDArray[np.float64]:
    """How often each of `n` values is picked, a row a draw."""
    picks = np.random.default_rng([seed, batch.start]).integers(n, size=(len(batch), n))
    picks += np.arange(len(batch))[:, None] * n
    return np.bincount(picks.ravel(), minlength=picks.size).reshape(-1, n).astype(np.float64)


@lru_cache(maxsize=2)
def _signs(seed: int, batch: range, n: int) -> NDArray[np.float64]:
    return np.random.default_rng([seed, batch.start]).choice([-1.0, 1.0], size=(len(batch), n))
