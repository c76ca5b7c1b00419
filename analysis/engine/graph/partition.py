"""From a graph to a tree of topics, and to its two levels: topics and themes."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from threadpoolctl import threadpool_limits

from analysis.engine.graph.communities import Labels, leiden, membership, renumbered
from analysis.engine.graph.content import spans
from analysis.engine.graph.evidence import Fused
from analysis.engine.graph.merging import Matrix, joined, likeness_of, merges_of, topics_of
from analysis.engine.settings import K

MOST_THEMES = 25
# Groups that are more alike than this, by their cosine, are one topic, or one theme.
_SAME_TOPIC, _SAME_THEME = 0.93, 0.3
# Themes stand clearly apart if posts are, on average, so much more like their own than like the next.
_CLEAR_MARGIN = 0.45
# Leiden's resolution is the root of the number of units over this, so more posts give more and larger leaves.
_COARSENESS = 7
_MOST_LEAVES = 1000
# How strongly a post that lies between two topics is drawn to the larger.
_SIZE_PRIOR = 0.02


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
        likeness, sizes = likeness_of(fused, found), np.bincount(found, fused.sizes)
        merges, cosines = merges_of(likeness, sizes)
        coarse = k or _theme_count(likeness, sizes, merges, cosines)
        found, families = _settled(fused.graph, found, likeness, joined(merges, coarse))
        sizes = np.bincount(found, fused.sizes)
        merges, cosines = merges_of(likeness, sizes, families)
        leaves[leaves >= 0] = found
        if k:
            return Tree(leaves, merges, k, _theme_count(likeness, sizes, merges, cosines[len(sizes) - k :]))
    # A long thread is unlike any other, but no topic by itself.
    most = min(round(1.3 * len(np.unique(fused.voices)) ** 0.5), int(K.maximum or _MOST_LEAVES))
    return Tree(leaves, merges, max(_count(cosines, _SAME_TOPIC, most), coarse), coarse)


def with_latecomers(tree: Tree, fused: Fused, everyone: bool) -> Tree:
    """Give units that were left out the leaf that holds most of their links: all, or those that time places.

    Time places a unit if it is trusted, and most posts of the unit's period are in that leaf's theme.
    """
    late = np.flatnonzero(tree.leaves < 0)
    if not len(late):
        return tree
    votes = votes_of(fused.graph[late], tree.leaves)
    leaves, homes = tree.leaves.copy(), votes.argmax(axis=1)
    if everyone:
        leaves[late] = homes
    elif fused.trust["time"] > 0.5:
        calendar = (membership(fused.periods).T @ membership(tree.cut(tree.n_themes))).toarray()
        periods = fused.periods[late]
        shares = calendar[periods, joined(tree.merges, tree.n_themes)[homes]] / calendar.sum(axis=1)[
            periods
        ].clip(1)
        leaves[late] = np.where((periods >= 0) & (shares > 0.5) & (votes.sum(axis=1) > 0), homes, -1)
    return replace(tree, leaves=leaves)


def votes_of(graph: sparse.csr_array, labels: Labels) -> sparse.csr_array:
    """(n_units, n_groups) the share of each unit's links that go to each group. A row sums to 1 at most."""
    votes = graph @ membership(labels)
    votes.data /= np.repeat(graph.sum(axis=1).clip(1e-30), np.diff(votes.indptr))
    return votes


def _theme_count(likeness: Matrix, sizes: NDArray, merges: NDArray[np.int32], cosines: Matrix) -> int:
    """As many as are unlike each other, or more if those stand clearly apart, and nearly as well as any.

    `cosines` are those of the joins that may be undone.
    """
    fewest = _count(cosines, _SAME_THEME, MOST_THEMES)
    margins = {}
    for count in range(fewest, min(MOST_THEMES, len(cosines) + 1) + 1):
        members = membership(joined(merges, count)).toarray()
        to_themes = likeness @ (members * sizes[:, None]) / (sizes @ members)
        leads = to_themes[members > 0] - np.where(members > 0, -1, to_themes).max(axis=1)
        margins[count] = np.average(leads, weights=sizes)
    clear = max(_CLEAR_MARGIN, 0.85 * max(margins.values()))
    return max((count for count, margin in margins.items() if margin >= clear), default=fewest)


def _count(cosines: Matrix, same: float, most: int) -> int:
    """One more than the joins of groups that are not the same, and two at least where there are two."""
    return min(max(1 + int((cosines <= same).sum()), 2), len(cosines) + 1, most)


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


def _settled(
    graph: sparse.csr_array, leaves: Labels, likeness: Matrix, families: Labels
) -> tuple[Labels, Labels]:
    """Redraw the families' borders unit by unit, by k-means on what lies around each.

    A leaf then joins the family that most of its units chose, and the others move to a leaf of their own
    choice that they have links to. Returns the leaves, none of them emptied, and their families.
    """
    votes, k = votes_of(graph, leaves), int(families.max()) + 1
    pieces = [votes[span] for span in spans(len(leaves), 10_000)]
    lengths = np.sqrt(np.concatenate([(piece * (piece @ likeness)).sum(axis=1) for piece in pieces]).clip(0))
    around = sparse.diags_array(1 / lengths.clip(1e-12)) @ votes
    pieces, chosen = [around[span] for span in spans(len(leaves), 10_000)], families[leaves]
    for _ in range(10):
        centres = (around.T @ membership(chosen, k)).toarray()
        pulls = likeness @ centres
        pulls /= np.sqrt((centres * pulls).sum(axis=0).clip(1e-30))
        prior = _SIZE_PRIOR * np.log(np.bincount(chosen, minlength=k))
        moved = np.concatenate([(piece @ pulls + prior).argmax(axis=1) for piece in pieces])
        chosen = _sparing(chosen, np.where(lengths > 0, moved, chosen))
    families = _sparing(families, (membership(leaves).T @ membership(chosen, k)).toarray().argmax(axis=1))
    votes.data *= families[votes.indices] == np.repeat(chosen, np.diff(votes.indptr))
    leaving = np.flatnonzero((families[leaves] != chosen) & (votes.sum(axis=1) > 0))
    moved = leaves.copy()
    if len(leaving):
        moved[leaving] = votes[leaving].argmax(axis=1)
    return renumbered(_sparing(leaves, moved)), families


def _sparing(before: Labels, after: NDArray[np.integer]) -> Labels:
    """The moves from `before` to `after`, less those out of a group that would vanish."""
    while (lost := np.bincount(after, minlength=before.max() + 1) == 0).any():
        after = np.where(lost[before], before, after)
    return after.astype(np.int32)
