"""Intervals and paired tests for scores, from resampling the gold posts a whole group at a time."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import sparse
from scipy.special import stdtr, stdtrit

from analysis.engine.metrics import measure_tables

DRAWS = 400
MOST_BLOCKS = 1000
FEWEST_BLOCKS = 10
_CELLS_AT_ONCE = 2_000_000

Values = NDArray[np.float64]


def blocks_of(groups: ArrayLike) -> NDArray[np.intp]:
    """What is resampled, numbered from 0: each group, or where they are many, random bundles of them.

    Random bundles are as independent as their groups, and make the cost the same at any size.
    """
    places = _numbered(groups)
    return np.random.default_rng(0).permutation(places.max(initial=-1) + 1)[places] % MOST_BLOCKS


def first_half(groups: ArrayLike) -> NDArray[np.bool_]:
    """A fixed random half of the posts, as near as it can be with no group cut in two."""
    places = _numbered(groups)
    sizes = np.bincount(places)
    order = np.random.default_rng(1).permutation(len(sizes))
    middles = np.empty(len(sizes))
    middles[order] = np.cumsum(sizes[order]) - sizes[order] / 2
    return (middles < len(places) / 2)[places]


def resampled(topics: ArrayLike, labels: ArrayLike, blocks: NDArray[np.intp], measure: str) -> Values:
    """A measure on the posts as they are, then on each of `DRAWS` resamples of their blocks.

    `topics` has -1 for an unassigned post; `labels` are numbers from 0. The same blocks get the same
    resamples, so the results for two runs are paired.
    """
    found, given = np.asarray(topics, np.int64), _numbered(labels)
    shape = int(found.max()) + 2, int(given.max()) + 1
    count = int(blocks.max()) + 1
    cells = found % shape[0] * shape[1] + given
    by_block = sparse.csr_array((np.ones(len(cells)), (cells, blocks)), shape=(shape[0] * shape[1], count))
    weights, step = _weights(count), max(1, _CELLS_AT_ONCE // by_block.shape[0])
    values = []
    for start in range(1, DRAWS + 1, step):
        # The posts as they are lead each batch, since AMI takes its chance level from the first table.
        tables = by_block @ weights[:, [0, *range(start, min(start + step, DRAWS + 1))]]
        values.append(measure_tables(tables.T.reshape(-1, *shape), measure)[start > 1 :])
    return np.concatenate(values)


def _numbered(numbers: ArrayLike) -> NDArray[np.intp]:
    """Numbers from 0 with the gaps between them closed. `np.unique` would sort."""
    given = np.asarray(numbers, np.intp)
    return (np.cumsum(np.bincount(given) > 0) - 1)[given]


@lru_cache(maxsize=4)
def _weights(count: int) -> Values:
    drawn = np.random.default_rng(2).multinomial(count, np.full(count, 1 / count), DRAWS)
    return np.vstack([np.ones(count), drawn]).T.copy()


@dataclass(frozen=True)
class Estimate:
    """A value with its 95 % interval and the two-sided p-value of its being 0; None with too few blocks."""

    value: float
    low: float | None = None
    high: float | None = None
    p: float | None = None


def estimate(values: Values, block_count: int) -> Estimate:
    """From what `resampled` gives, a mean of several, or the difference of two.

    The resamples give the standard error only. Their own centre is off: posts drawn twice agree with
    themselves, which raises NMI, so a percentile interval can miss the very score it belongs to.
    """
    value = float(values[0])
    if block_count < FEWEST_BLOCKS:
        return Estimate(value)
    error = float(values[1:].std(ddof=1)) * (block_count / (block_count - 1)) ** 0.5
    reach = error * float(stdtrit(block_count - 1, 0.975))
    if error < 1e-12:
        return Estimate(value, value, value, float(abs(value) < 1e-12))
    p = 2 * float(stdtr(block_count - 1, -abs(value) / error))
    return Estimate(value, value - reach, min(value + reach, 1.0), p)


def within_seed_noise(first: Sequence[float], second: Sequence[float]) -> bool:
    """Whether other seeds could well close the gap between two means, by Welch's test at 5 %."""
    if min(len(first), len(second)) < 2:
        return False
    parts = [np.var(each, ddof=1) / len(each) for each in (first, second)]
    if sum(parts) < 1e-24:
        return False
    freedom = sum(parts) ** 2 / (parts[0] ** 2 / (len(first) - 1) + parts[1] ** 2 / (len(second) - 1))
    return bool(abs(np.mean(first) - np.mean(second)) < stdtrit(freedom, 0.975) * sum(parts) ** 0.5)
