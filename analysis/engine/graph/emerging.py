"""Which new posts fit none of a run's topics, and how they group."""

import numpy as np
from numpy.typing import NDArray
from scipy.sparse.csgraph import connected_components

from analysis.engine.graph.bursts import bursts
from analysis.engine.graph.communities import Labels, membership, votes_of
from analysis.engine.graph.content import Content, to_unit_length
from analysis.engine.graph.evidence import Evidence, fuse
from analysis.engine.graph.neighbours import Neighbours, Rows, nearest
from analysis.engine.graph.partition import grow_tree
from analysis.engine.graph.strays import are_strays, closeness_of
from topicsite.progress import silent

# Most of a new group must lie as far from the run as this loosest share of the run's own posts.
_GROUP_MISFIT = 0.25
_CLOSER_TOGETHER = 1.2
_SMALLEST_TOPIC = 4
_SAME_SUBJECT = 0.6


def set_apart(
    content: Content,
    found: Neighbours,
    topics: Labels,
    members: Rows,
    arrivals: Rows,
    reference: Rows,
    apart: Rows,
    times: NDArray[np.float64] | None,
    rng: np.random.Generator,
    threads: int | None,
) -> tuple[Rows, NDArray[np.int32], NDArray[np.float32]]:
    """The arrivals that do not fit, each one's group or -1, and the share of its links inside that group.

    `found` holds each unit's nearest among the run's `members`, of which `reference` is a sample, and
    `topics` the topic that each has or would join. One post is set apart if it would be a stray of the run.
    A group is, if it lies far from the run and close to itself, or is a burst beside an old topic.
    """
    closeness, similarity = closeness_of(content.embeddings, found), found.similarity
    misfit = are_strays(closeness[arrivals], closeness[reference])
    in_context = similarity.mean(axis=1)
    is_loose = in_context[arrivals] < np.quantile(in_context[reference], _GROUP_MISFIT)
    emerging, sureness = np.full(len(arrivals), -1, np.int32), np.zeros(len(arrivals), np.float32)
    if len(arrivals) >= _SMALLEST_TOPIC:
        own = content.rows(arrivals)
        fused = fuse(Evidence(own), len(own), rng, threads, silent)
        tree = grow_tree(fused, np.ones(len(own), bool), None, rng)
        groups = tree.cut(tree.n_topics)
        emerging = bursts(content.vectors, topics, apart, times, members, arrivals, groups)
        peers = nearest(own, _SMALLEST_TOPIC - 1, rng, apart=apart[arrivals], threads=threads).similarity
        depth = min(peers.shape[1], similarity.shape[1])
        together, to_run = peers[:, :depth].mean(axis=1), similarity[arrivals, :depth].mean(axis=1)
        for group in range(groups.max() + 1):
            rows = np.flatnonzero(groups == group)
            joining = rows[together[rows] > to_run[rows]]
            if (
                len(joining) >= _SMALLEST_TOPIC
                and is_loose[rows].mean() > 0.5
                and together[rows].mean() > _CLOSER_TOGETHER * to_run[rows].mean()
            ):
                emerging[joining] = group
        emerging = _without_twins(emerging, own)
        sureness = (votes_of(fused.graph, emerging) * membership(emerging)).sum(axis=1).clip(0, 1)
        misfit |= emerging >= 0
    return arrivals[misfit], emerging[misfit], sureness[misfit]


def _without_twins(groups: NDArray[np.int32], content: Content) -> NDArray[np.int32]:
    """Join groups that say much the same: communities divide even a batch that has one subject."""
    centres = to_unit_length(membership(groups).T @ content.vectors)
    alike = np.einsum("ik,jk->ij", centres, centres) > _SAME_SUBJECT
    return np.where(groups < 0, -1, connected_components(alike, directed=False)[1][groups])
