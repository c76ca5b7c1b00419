"""Evidence from time, learned from when posts of like content appear."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from analysis.engine.graph.content import spans
from analysis.engine.graph.neighbours import Neighbours

_GAP_QUANTILES = np.concatenate([2.0 ** np.arange(-9, -3), np.arange(1, 8) / 8])
_SAMPLE = 50_000
_PRIOR_PAIRS = 5
_HIGHEST_LIFT = 2
_HALF_TRUST = 0.18
_MOST_PERIODS = 90
_CHAIN_REACH = 5


@dataclass(frozen=True)
class Timing:
    """How much more often than random pairs, pairs of like content fall at each gap and in each two periods.

    `trust` runs from 0, where like posts are spread in time as any others are, to 1.
    """

    times: NDArray[np.float64]
    gap_edges: NDArray[np.float64]
    gap_lift: NDArray[np.float32]
    periods: NDArray[np.intp]
    period_lift: NDArray[np.float32]
    trust: float

    def log_lift(self, neighbours: NDArray[np.int32], posts: NDArray | None = None) -> NDArray[np.float32]:
        """How far time speaks for each link of a post to a neighbour; 0 where either has no time.

        `neighbours` has a row for every post, or an entry for each of `posts`.
        """
        posts = np.arange(len(neighbours))[:, None] if posts is None else posts
        lift = np.empty(neighbours.shape, np.float32)
        for span in spans(len(neighbours), 20_000):
            gaps = np.abs(self.times[neighbours[span]] - self.times[posts[span]])
            found = self.gap_lift[np.searchsorted(self.gap_edges, gaps)]
            found += self.period_lift[self.periods[posts[span]], self.periods[neighbours[span]]]
            lift[span] = np.where(np.isnan(gaps), 0, found)
        return lift


def learn_timing(
    times: NDArray[np.float64], neighbours: Neighbours, apart: NDArray[np.int32], rng: np.random.Generator
) -> Timing | None:
    """None where too few posts have a time. Pairs that share a number in `apart` are left out."""
    timed = np.flatnonzero(~np.isnan(times))
    askers = rng.permutation(timed)[:_SAMPLE]
    first, second = np.repeat(askers, neighbours.rows.shape[1]), neighbours.rows[askers].ravel()
    real = (neighbours.similarity[askers].ravel() > 0) & ~np.isnan(times[second])
    first, second = first[real], second[real]
    if not len(first):
        return None
    one, other = rng.choice(timed, (2, _SAMPLE))
    by_chance = np.abs(times[one] - times[other])[apart[one] != apart[other]]
    edges = np.unique(np.quantile(by_chance, _GAP_QUANTILES))
    seen, expected = (
        np.bincount(np.searchsorted(edges, gaps), minlength=len(edges) + 1) * len(first) / len(gaps)
        for gaps in (np.abs(times[first] - times[second]), by_chance)
    )
    # The distance between the two spreads, less what so few posts would show by luck.
    distance = max(np.abs(seen - expected).sum() / (2 * len(first)) - 1 / np.sqrt(len(first)), 0)
    periods = periods_of(times)
    n_periods = periods.max() + 1
    table = np.bincount(periods[first] * n_periods + periods[second], minlength=n_periods**2)
    table = table.reshape(n_periods, n_periods)
    table = table + table.T
    independent = np.outer(table.sum(axis=0), table.sum(axis=0)) / table.sum()
    trust = distance**4 / (distance**4 + _HALF_TRUST**4)
    return Timing(
        times, edges, _log_lift(seen, expected), periods, _log_lift(table, independent), float(trust)
    )


def periods_of(times: NDArray[np.float64]) -> NDArray[np.intp]:
    """Cut time into spans with equally many posts. Each post's span from 0, or -1 where it has no time."""
    known = np.sort(times[~np.isnan(times)])
    n_periods = int(np.clip(0.6 * np.sqrt(len(known)), 4, _MOST_PERIODS))
    return np.where(np.isnan(times), -1, np.searchsorted(known, times) * n_periods // max(len(known), 1))


def _log_lift(seen: NDArray, expected: NDArray) -> NDArray[np.float32]:
    # The cap keeps a burst within a topic from being cut off from the rest of it.
    lift = (seen + _PRIOR_PAIRS) / (expected + _PRIOR_PAIRS)
    return np.log(np.minimum(lift, _HIGHEST_LIFT)).astype(np.float32)


def nearest_in_time(
    times: NDArray[np.float64], wanted: NDArray[np.bool_], rng: np.random.Generator
) -> sparse.csr_array:
    """Links from the wanted posts to those just before and after them. A row sums to 1, or is empty."""
    timed = rng.permutation(np.flatnonzero(~np.isnan(times)))
    order = timed[np.argsort(times[timed], kind="stable")].astype(np.int32)
    steps = np.setdiff1d(np.arange(-_CHAIN_REACH, _CHAIN_REACH + 1), 0)
    own = np.repeat(np.flatnonzero(wanted[order]), len(steps))
    other = own + np.resize(steps, len(own))
    inside = (other >= 0) & (other < len(order))
    first, second = order[own[inside]], order[other[inside]]
    gaps = np.abs(times[first] - times[second])
    weights = 1 / (gaps + (np.median(gaps) if len(gaps) else 0) + 1)
    weights /= np.bincount(first, weights, len(times))[first]
    return sparse.csr_array((weights.astype(np.float32), (first, second)), shape=(len(times), len(times)))
