"""Intervals and seeded tests for comparing systems over stories, seeds or any other paired units."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np
from numpy.typing import ArrayLike, NDArray

from annotation.stats.coefficients import Z_95

DRAWS = 10_000
_CELLS_AT_ONCE = 1_000_000


def wilson_reach(share: ArrayLike, trials: ArrayLike, quantile: ArrayLike) -> NDArray[np.float64]:
    """How far Wilson's limits lie below and above a share of so many independent trials."""
    share, trials, squared = np.asarray(share), np.asarray(trials), np.square(quantile)
    root, shift = np.sqrt(squared * (trials * share * (1 - share) + squared / 4)), squared * (0.5 - share)
    return np.asarray(np.stack([root - shift, root + shift]) / (trials + squared))


def mean_interval(values: ArrayLike, least: float = 0) -> tuple[float, float] | None:
    """The 95 % interval for the mean of values from `least` to 1, or None for fewer than two.

    It is Wilson's with Student's t, for as many trials as would give the mean's variance. Where all values
    are equal, it allows for as large a share of others, at either bound, as so few could have missed.
    """
    from scipy.special import stdtrit

    scaled = (np.sort(np.asarray(values, dtype=np.float64)) - least) / (1 - least)
    if (n := len(scaled)) < 2:
        return None
    mean = scaled.mean().clip(0, 1)
    if (variance := scaled.var(ddof=1) / n) > 1e-12:
        down, up = wilson_reach(mean, mean * (1 - mean) / variance, stdtrit(n - 1, 0.975))
    else:
        down, up = np.array([mean, 1 - mean]) * wilson_reach(0, n, Z_95)[1]
    return float(least + (1 - least) * (mean - down)), float(least + (1 - least) * (mean + up))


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
def _signs(seed: int, batch: range, n: int) -> NDArray[np.float64]:
    return np.random.default_rng([seed, batch.start]).choice([-1.0, 1.0], size=(len(batch), n))
