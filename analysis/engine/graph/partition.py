"""From a graph to a tree of topics, and to its two levels: topics and themes."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray
from threadpoolctl import threadpool_limits

from analysis.engine.graph.communities import Labels, leiden, membership, votes_of
from analysis.engine.graph.counts import MOST_THEMES, level_counts
from analysis.engine.graph.evidence import Fused
from analysis.engine.graph.merging import joined, likeness_of, merges_of, topics_of
from analysis.engine.graph.settling import settled

# Leiden's resolution is the root of the number of units over this, so more posts give more and larger leaves.
_COARSENESS = 7
_MOST_LEAVES = 1000


@dataclass(frozen=True)
class Tree:
    """Small groups of units, and the order in which they join into ever coarser topics.

    Attributes
    ----------
    leaves : (n_units,) each unit's smallest group, or -1.
    merges : (n_leaves - 1, 2) a leaf from each of the two topics that join at each step.
    n_topics, n_themes : the two levels.
    """

    leaves: Labels
    merges: NDArray[np.int32]
    n_topics: int
    n_themes: int

    def cut(self, k: int) -> Labels:
        """Each unit's topic among k, or -1."""
        return topics_of(self.leaves, self.merges, k)


def grow_tree(fused: Fused, wanted: NDArray[np.bool_], k: int | None, rng: np.random.Generator) -> Tree:
    """The tree of the wanted units, of which there must be k at least. With no k, the posts decide."""
    with threadpool_limits(1, "blas"):  # It rounds differently with more.
        leaves = np.full(len(wanted), -1, np.int32)
        fused = fused.among(wanted)
        leaves[wanted] = found = _leaves(fused, k or 1, rng)
        fused, found = fused.among(found >= 0), found[found >= 0]
        likeness = likeness_of(fused, found)
        merges, cosines = merges_of(likeness, np.bincount(found, fused.sizes))
        n_topics, n_themes = level_counts(fused, found, likeness, merges, cosines, k)
        levels: list[Labels] = []
        for count in [k] if k else [n_themes, n_topics]:
            found, families = settled(fused, found, likeness, joined(merges, count), *levels)
            levels.append(families)
            merges, _ = merges_of(likeness, np.bincount(found, fused.sizes), levels)
    leaves[leaves >= 0] = found
    return Tree(leaves, merges, n_topics, n_themes)


def with_latecomers(tree: Tree, fused: Fused, everyone: bool) -> Tree:
    """Give units that were left out the leaf that holds most of their links: all, or those that belong.

    A unit belongs if most of its links are in one topic and some are returned, or if time is trusted and
    most posts of the unit's period are in that leaf's theme.
    """
    late = np.flatnonzero(tree.leaves < 0)
    if not len(late):
        return tree
    votes = votes_of(fused.graph[late], tree.leaves)
    leaves, homes = tree.leaves.copy(), votes.argmax(axis=1)
    belongs = (votes @ membership(joined(tree.merges, tree.n_topics)) > 0.5).sum(axis=1) > 0
    belongs &= fused.graph[late] @ (tree.leaves >= 0) > 1.001  # Its own links weigh 1.
    if fused.trust["time"] > 0.5:
        calendar = (membership(fused.periods).T @ membership(tree.cut(tree.n_themes))).toarray()
        calendar /= calendar.sum(axis=1, keepdims=True).clip(1)
        periods, themes = fused.periods[late], joined(tree.merges, tree.n_themes)[homes]
        belongs |= (periods >= 0) & (calendar[periods, themes] > 0.5) & (votes.sum(axis=1) > 0)
    leaves[late] = np.where(everyone | belongs, homes, -1)
    return replace(tree, leaves=leaves)


def _leaves(fused: Fused, fewest: int, rng: np.random.Generator) -> Labels:
    """Small communities. Where a graph lies in countless pieces, the smallest are left out, as -1."""
    graph, resolution = fused.graph, fused.graph.shape[0] ** 0.5 / _COARSENESS
    labels = np.arange(graph.shape[0], dtype=np.int32)
    # Even a small corpus should have finer levels on offer.
    fewest = max(fewest, min(len(labels) // 16, MOST_THEMES))
    while resolution < 1e6 and 2 * fewest < len(labels):
        found = leiden(graph, resolution, rng, leiden(graph, resolution, rng))
        if (np.bincount(found) > 1).sum() > 1.3 * fewest:
            labels = found
            break
        resolution *= 1.5
    ranks = np.argsort(np.argsort(-np.bincount(labels), kind="stable")).astype(np.int32)[labels]
    return np.where(ranks < _MOST_LEAVES, ranks, -1)
