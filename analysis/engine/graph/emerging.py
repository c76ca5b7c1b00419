"""Which new posts fit none of a run's topics, and how they group."""

import numpy as np
from numpy.typing import NDArray
from scipy.sparse.csgraph import connected_components

from analysis.engine.graph.communities import membership
from analysis.engine.graph.content import Content, to_unit_length
from analysis.engine.graph.evidence import Evidence, fuse
from analysis.engine.graph.neighbours import Rows, nearest
from analysis.engine.graph.partition import natural_topics
from topicsite.progress import silent

_DEPTH = 5
_LONE_MISFIT = 0.02
_GROUP_MISFIT = 0.25
_SURE_FIT = 0.6
_CLOSER_TOGETHER = 1.2
_SMALLEST_TOPIC = 4
_SAME_SUBJECT = 0.6


def set_apart(
    content: Content,
    similarity: NDArray[np.float32],
    arrivals: Rows,
    reference: Rows,
    apart: Rows,
    rng: np.random.Generator,
    threads: int | None,
) -> tuple[Rows, NDArray[np.int32], NDArray[np.float32]]:
    """The arrivals that do not fit, each one's group or -1, and the share of its links inside that group.

    `similarity` holds each unit's likeness to its nearest in the run, and `reference` is a sample of the
    run's own. A post's fit is the share of those that lie further from their nearest than it does. One post
    must fit very badly to be set apart; a group that is closer to itself than to the run, less so.
    """
    closeness = similarity[:, :_DEPTH].mean(axis=1)
    usual = np.sort(closeness[reference][closeness[reference] > 0])
    fit = np.searchsorted(usual, closeness[arrivals]) / len(usual) if len(usual) else np.ones(len(arrivals))
    # A small or very uniform run leaves no room in its own range, so lying just below it is not enough.
    misfit = (fit < _LONE_MISFIT) & (closeness[arrivals] < 0.7 * np.median(usual) if len(usual) else False)
    emerging, sureness = np.full(len(arrivals), -1, np.int32), np.zeros(len(arrivals), np.float32)
    if len(arrivals) >= _SMALLEST_TOPIC:
        own = content.rows(arrivals)
        groups, shares = natural_topics(fuse(Evidence(own), len(own), rng, threads, silent), rng)
        peers = nearest(own, _SMALLEST_TOPIC - 1, rng, apart=apart[arrivals], threads=threads).similarity
        depth = min(peers.shape[1], similarity.shape[1])
        together, to_run = peers[:, :depth].mean(axis=1), similarity[arrivals, :depth].mean(axis=1)
        for group in range(groups.max() + 1):
            rows = np.flatnonzero(groups == group)
            joining = rows[(fit[rows] < _SURE_FIT) & (together[rows] > to_run[rows])]
            if (
                len(joining) >= _SMALLEST_TOPIC
                and np.median(fit[rows]) < _GROUP_MISFIT
                and together[rows].mean() > _CLOSER_TOGETHER * to_run[rows].mean()
            ):
                emerging[joining], sureness[joining], misfit[joining] = group, shares[joining], True
        emerging = _without_twins(emerging, own)
    return arrivals[misfit], emerging[misfit], sureness[misfit]


def _without_twins(groups: NDArray[np.int32], content: Content) -> NDArray[np.int32]:
    """Join groups that say much the same: communities divide even a batch that has one subject."""
    centres = to_unit_length(membership(groups).T @ content.vectors)
    alike = np.einsum("ik,jk->ij", centres, centres) > _SAME_SUBJECT
    return np.where(groups < 0, -1, connected_components(alike, directed=False)[1][groups])
