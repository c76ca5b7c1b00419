"""New subjects that lie beside an old one: groups of new posts that outnumber the old posts among them."""

from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import bdtrc
from threadpoolctl import threadpool_limits

from analysis.engine.graph.communities import Labels
from analysis.engine.graph.content import Vectors
from analysis.engine.graph.neighbours import Rows

# In a burst's core, new posts are so many times the old in number; in share of their wave; and in share
# of the topics that they would join, which tells a new subject from more of an old one.
_IN_NUMBER, _IN_WAVE, _IN_TOPIC = 1.5, 15, 2.5
# Strict, since a group was found by being dense.
_CHANCE = 1e-7
# A group peaks if a third of it falls among this share of the new posts.
_PEAK = 0.1
_FEWEST, _AT_ONCE = 4, 32

Mask = NDArray[np.bool_]


class _Trial(NamedTuple):
    """Masks of the new units: a group's `own`, and the `wave` in which to count them."""

    group: int
    own: Mask
    wave: Mask


def bursts(
    vectors: Vectors,
    topics: Labels,
    voices: Labels,
    times: NDArray[np.float64] | None,
    old: Rows,
    new: Rows,
    groups: Labels,
) -> Labels:
    """For each of the `new` units, the one of their `groups` whose burst it is part of, or -1.

    `topics` has each old unit's topic, and the one that each new unit would join. A group's core is all
    posts, old and new, that are as close to its centre as its median post is. Units that share a
    number in `voices`, as those of a thread do, count once: every conversation is a small burst.
    """

    def count(rows: Rows) -> int:
        return int(np.count_nonzero(np.bincount(voices[rows])))

    found, old_total = np.full(len(new), -1, np.int32), count(old)
    trials = _trials(groups, np.full(len(new), np.nan) if times is None else times[new])
    for (group, own, wave), of_new, of_old in _closeness(vectors, old, new, trials):
        edge, later = np.median(of_new[own & wave]), new[wave]
        in_core = of_new >= edge
        new_count, old_count = count(new[in_core & wave]), count(old[of_old >= edge])
        host, size = np.bincount(topics[new[in_core & wave]] + 1).argmax() - 1, count(later) / old_total
        growth = count(later[topics[later] == host]) / count(old[topics[old] == host]) if host >= 0 else 0
        if (
            new_count >= (old_count + 0.5) * max(_IN_NUMBER, _IN_WAVE * size, _IN_TOPIC * growth)
            and bdtrc(new_count - 1, new_count + old_count, size / (1 + size)) < _CHANCE
        ):
            rim = _rim(of_new[own | in_core], of_old, max(1, 2 * size))
            found[(in_core & (found < 0)) | (own & (of_new >= rim))] = group
    return np.where(np.bincount(found + 1)[found + 1] < _FEWEST, -1, found)


def _trials(groups: Labels, times: NDArray[np.float64]) -> Iterator[_Trial]:
    """Each group among all new posts; and, since a long wave drowns an event, in the days when it peaks."""
    dated = np.sort(times[~np.isnan(times)])
    for group in np.flatnonzero(np.bincount(groups + 1)[1:] >= _FEWEST).tolist():
        own = groups == group
        yield _Trial(group, own, np.ones_like(own))
        moments = np.sort(times[own & ~np.isnan(times)])
        if (third := len(moments) // 3) >= _FEWEST:
            starts, ends = moments[:-third], moments[third:]
            widths = np.searchsorted(dated, ends, "right") - np.searchsorted(dated, starts)
            if widths[at := widths.argmin()] <= _PEAK * len(dated):
                yield _Trial(group, own, (times >= starts[at]) & (times <= ends[at]))


def _closeness(
    vectors: Vectors, old: Rows, new: Rows, trials: Iterator[_Trial]
) -> Iterator[tuple[_Trial, Vectors, Vectors]]:
    """Each trial, with the new and the old units' mean cosines to its posts, other than themselves."""
    while some := list(islice(trials, _AT_ONCE)):
        tried = [each.own & each.wave for each in some]
        with threadpool_limits(1, "blas"):  # It rounds differently with more.
            products = np.array([vectors[new[rows]].sum(axis=0) for rows in tried]) @ vectors.T
        for trial, rows, sums in zip(some, tried, products, strict=True):
            yield trial, (sums[new] - rows) / (rows.sum() - rows), sums[old] / rows.sum()


def _rim(of_new: Vectors, of_old: Vectors, old_weight: float) -> float:
    """The closeness down to which new posts lead the old by most."""
    of_new = np.sort(of_new)[::-1]
    old_within = len(of_old) - np.searchsorted(np.sort(of_old), of_new)
    return float(of_new[(np.arange(len(of_new)) - old_weight * old_within).argmax()])
