"""From a graph to k topics, and to the tree of coarser and finer ones around them."""

from dataclasses import dataclass

import numpy as np
from numba import njit
from numpy.typing import NDArray
from scipy import sparse

from analysis.engine.graph.communities import Labels, collapsed, leiden, membership, renumbered
from analysis.engine.graph.content import Vectors, to_unit_length
from analysis.engine.graph.evidence import Fused
from analysis.engine.graph.levels import joined
from analysis.engine.graph.merging import merges_of
from analysis.engine.graph.neighbours import closest_centres
from analysis.engine.settings import K

_SPARE_COMMUNITIES = 1
_MOST_COMMUNITIES = 1500
_SPARE_SHARE = 1.1
_RESOLUTION = 0.8
_SAME_TOPIC = 0.5
_FEWEST_LEAVES = 100
_MOST_LEAVES = 600
_VOTES_KEPT = 12


@dataclass(frozen=True)
class Tree:
    """Small groups of units, and the order in which they join into ever coarser topics.

    Attributes
    ----------
    leaves : (n_units,) each unit's smallest group.
    merges : (n_leaves - 1, 2) a leaf from each of the two topics that join at each step.
    k : the number of topics that was fitted.
    vote_leaves, vote_shares : (n_units, 12) the leaves that hold most of a unit's links, and their shares.
    """

    leaves: Labels
    merges: NDArray[np.int32]
    k: int
    vote_leaves: NDArray[np.int16]
    vote_shares: NDArray[np.float16]


def grow_tree(fused: Fused, k: int | None, rng: np.random.Generator) -> Tree:
    """Find k topics, or as many as the graph suggests, then cut each finer. Needs k units at least."""
    fused, linked = _linked_part(fused, k)
    graph, vectors, topics = fused.graph, fused.vectors, _topics(fused, k, rng)
    k = int(topics.max()) + 1
    wanted = min(max(_FEWEST_LEAVES, 4 * k), _MOST_LEAVES, max(k, len(topics) // 4))
    finer = _communities(graph, vectors, wanted, wanted / 5, rng, passes=1) if wanted > k else topics
    leaves = _leaves(graph, topics, finer)
    topic_of_leaf = np.zeros(leaves.max() + 1, np.int32)
    topic_of_leaf[leaves] = topics
    merges, _ = merges_of(fused, leaves, topic_of_leaf)

    # A unit with no link at all goes where most do, with no votes and so no confidence.
    sizes = np.bincount(leaves) * (topic_of_leaf == np.bincount(topics).argmax())
    placed = np.full(len(linked), sizes.argmax(), np.int32)
    vote_leaves, vote_shares = (np.zeros((len(linked), _VOTES_KEPT), kind) for kind in (np.int16, np.float32))
    placed[linked] = leaves
    vote_leaves[linked], vote_shares[linked] = _votes(graph, leaves, _VOTES_KEPT)
    return Tree(placed, merges, k, vote_leaves, vote_shares.astype(np.float16))


def natural_topics(fused: Fused, rng: np.random.Generator) -> tuple[Labels, NDArray[np.float32]]:
    """Each unit's topic among as many as the graph suggests, or -1, and the share of its links there."""
    fused, linked = _linked_part(fused, None)
    topics, shares = np.full(len(linked), -1, np.int32), np.zeros(len(linked), np.float32)
    topics[linked] = found = _topics(fused, None, rng)
    inside = (fused.graph @ membership(found) * membership(found)).sum(axis=1)
    shares[linked] = inside / np.maximum(fused.graph.sum(axis=1), np.float32(1e-30))
    return topics, shares.clip(0, 1)


def _linked_part(fused: Fused, k: int | None) -> tuple[Fused, NDArray[np.bool_]]:
    """Leave out the units with no link, unless the topics could not be filled without them."""
    linked = fused.graph.sum(axis=1) > 0
    if linked.all() or linked.sum() < (k or 2):
        return fused, np.ones_like(linked)
    return fused.among(linked), linked


def _topics(fused: Fused, k: int | None, rng: np.random.Generator) -> Labels:
    wanted = round(k * _SPARE_SHARE) + _SPARE_COMMUNITIES if k else 1
    communities = _communities(fused.graph, fused.vectors, wanted, _RESOLUTION, rng)
    merges, affinities = merges_of(fused, communities)
    return _settled(fused.graph, joined(merges, k or _natural_k(affinities))[communities])


def _communities(
    graph: sparse.csr_array,
    vectors: Vectors | None,
    wanted: int,
    resolution: float,
    rng: np.random.Generator,
    passes: int = 2,
) -> Labels:
    """At least so many communities, or one a node, at the lowest resolution tried that gives them."""
    while resolution < 1e6 and wanted < graph.shape[0]:
        labels = leiden(graph, resolution, rng)
        sizes = np.bincount(labels)
        found = max((sizes > 2).sum(), len(sizes) / 2)
        if found >= wanted or len(sizes) == len(labels):
            for _ in range(passes - 1):
                improved = leiden(graph, resolution, rng, labels)
                labels = improved if improved.max() + 1 >= wanted else labels
            return _at_most(labels, vectors)
        resolution *= float(np.clip(wanted / found, 1.3, 4))
    return _at_most(np.arange(graph.shape[0], dtype=np.int32), vectors)


def _at_most(labels: Labels, vectors: Vectors | None) -> Labels:
    """Fold the smallest communities of a graph in countless pieces into the most similar of the rest."""
    ranked = np.argsort(-np.bincount(labels), kind="stable")
    if len(ranked) <= _MOST_COMMUNITIES:
        return labels
    homes = np.minimum(np.argsort(ranked), _MOST_COMMUNITIES - 1)
    if vectors is not None:
        centres = to_unit_length(membership(labels).T @ vectors)
        kept, folded = np.split(ranked, [_MOST_COMMUNITIES])
        homes[folded] = closest_centres(centres[folded], centres[kept], 1, 1)[:, 0]
    return homes[labels].astype(np.int32)


def _natural_k(affinities: NDArray[np.float64]) -> int:
    """Stop joining communities at the first two that are linked far less than chance would link them."""
    joins = int(np.cumprod(affinities >= _SAME_TOPIC).sum())
    n_communities = len(affinities) + 1
    return min(max(n_communities - joins, 2), n_communities, int(K.maximum or n_communities))


def _settled(graph: sparse.csr_array, topics: Labels) -> Labels:
    """Move each unit to the topic that holds most of its links, twice, sparing a topic that would vanish."""
    for _ in range(2):
        choices, shares = _votes(graph, topics, 1)
        moved = np.where(shares[:, 0] > 0, choices[:, 0], topics)
        while (lost := np.bincount(moved, minlength=topics.max() + 1) == 0).any():
            moved = np.where(lost[topics], topics, moved)
        topics = moved.astype(np.int32)
    return topics


def _leaves(graph: sparse.csr_array, topics: Labels, finer: Labels) -> Labels:
    """Cut the topics by the finer communities. A community's strays in another topic join a leaf there."""
    pieces = np.unique(finer.astype(np.int64) * (topics.max() + 1) + topics, return_inverse=True)[1]
    sizes = np.bincount(pieces)
    topic_of, community_of = np.zeros((2, len(sizes)), np.int32)
    topic_of[pieces], community_of[pieces] = topics, finer
    by_size = np.argsort(-sizes, kind="stable")
    is_leaf = np.zeros(len(sizes), bool)
    for owner in (community_of, topic_of):
        is_leaf[by_size[np.unique(owner[by_size], return_index=True)[1]]] = True
    between = collapsed(graph, pieces.astype(np.int32))
    homes = np.arange(len(sizes))
    for topic in range(topics.max() + 1):
        strays, hosts = (
            np.flatnonzero((topic_of == topic) & (is_leaf == wanted)) for wanted in (False, True)
        )
        homes[strays] = hosts[between[strays][:, hosts].toarray().argmax(axis=1)]
    return renumbered(homes[pieces])


def _votes(
    graph: sparse.csr_array, labels: Labels, count: int
) -> tuple[NDArray[np.int16], NDArray[np.float32]]:
    """The groups that hold most of each unit's links, and their shares among those kept."""
    votes = graph @ membership(labels)
    groups, weights = _largest(votes.indptr, votes.indices, votes.data, count)
    return groups, weights / np.maximum(weights.sum(axis=1, keepdims=True), np.float32(1e-30))


@njit(cache=True, nogil=True)
def _largest(ends: NDArray, columns: NDArray, values: NDArray, count: int) -> tuple[NDArray, NDArray]:
    chosen, weights = np.zeros((len(ends) - 1, count), np.int16), np.zeros((len(ends) - 1, count), np.float32)
    for row in range(len(chosen)):
        for entry in range(ends[row], ends[row + 1]):
            smallest = weights[row].argmin()
            if values[entry] > weights[row, smallest]:
                chosen[row, smallest], weights[row, smallest] = columns[entry], values[entry]
    return chosen, weights
