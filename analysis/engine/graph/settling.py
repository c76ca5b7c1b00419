"""Redraw the borders between families of leaves, unit by unit."""

import numpy as np
from numba import njit
from numpy.typing import NDArray
from scipy import sparse

from analysis.engine.graph.communities import Labels, membership, renumbered, votes_of
from analysis.engine.graph.content import spans, to_unit_length
from analysis.engine.graph.evidence import Fused
from analysis.engine.graph.merging import Matrix

# How strongly a post that lies between two topics is drawn to the larger.
_SIZE_PRIOR = 0.02


def settled(
    fused: Fused, leaves: Labels, likeness: Matrix, families: Labels, clans: Labels | None = None
) -> tuple[Labels, Labels]:
    """K-means on what each unit says and what lies around it. No unit crosses between the leaves' `clans`.

    A leaf then joins the family that most of its units chose, and the others move to a leaf of their own
    choice that they have links to. Returns the leaves, none of them emptied, and their families.
    """
    votes, k = votes_of(fused.graph, leaves), int(families.max()) + 1
    pieces = (votes[span] for span in spans(len(leaves), 10_000))
    lengths = np.sqrt(np.concatenate([(piece * (piece @ likeness)).sum(axis=1) for piece in pieces]).clip(0))
    around = sparse.diags_array(1 / lengths.clip(1e-12)) @ votes
    said = np.zeros((len(leaves), 0), np.float32) if fused.vectors is None else fused.vectors
    if clans is not None:
        votes.data *= clans[votes.indices] == np.repeat(clans[leaves], np.diff(votes.indptr))
    chosen = families[leaves]
    options = votes @ membership(families, k)
    for _ in range(10):
        members = membership(chosen, k).T.tocsr()
        centres = (members @ around).toarray()
        pulls = centres @ likeness
        pulls /= np.sqrt((centres * pulls).sum(axis=1, keepdims=True).clip(1e-30))
        means = to_unit_length(fused.totals(chosen)) * np.float32(fused.shares["content"])
        prior, moved = _SIZE_PRIOR * np.log(np.bincount(chosen, minlength=k)), chosen.copy()
        near = around.indptr, around.indices, around.data
        _choose(options.indptr, options.indices, near, pulls, said, fused.rows, means, prior, moved)
        before, chosen = chosen, _sparing(chosen, moved)
        if (chosen != before).mean() < 0.003:
            break
    families = _sparing(families, (membership(leaves).T @ membership(chosen, k)).toarray().argmax(axis=1))
    votes.data *= families[votes.indices] == np.repeat(chosen, np.diff(votes.indptr))
    leaving = np.flatnonzero((families[leaves] != chosen) & (votes.sum(axis=1) > 0))
    moved = leaves.copy()
    if len(leaving):
        moved[leaving] = votes[leaving].argmax(axis=1)
    return renumbered(_sparing(leaves, moved)), families


@njit(cache=True, nogil=True, fastmath={"reassoc", "contract"})
def _choose(
    ends: NDArray,
    options: NDArray,
    near: tuple[NDArray, NDArray, NDArray],
    pulls: Matrix,
    said: NDArray,
    rows: NDArray,
    means: NDArray,
    prior: NDArray,
    chosen: Labels,
) -> None:
    """Give each unit the best of the families that it has links to."""
    near_ends, near_leaves, near_shares = near
    for unit in range(len(chosen)):
        best, own_vector = -np.inf, said[rows[unit]]
        for family in options[ends[unit] : ends[unit + 1]]:
            own = np.float32(0)
            for axis in range(said.shape[1]):
                own += own_vector[axis] * means[family, axis]
            score = prior[family] + own
            for entry in range(near_ends[unit], near_ends[unit + 1]):
                score += near_shares[entry] * pulls[family, near_leaves[entry]]
            if score > best:
                best, chosen[unit] = score, family


def _sparing(before: Labels, after: NDArray[np.integer]) -> Labels:
    """The moves from `before` to `after`, less those out of a group that would vanish."""
    while (lost := np.bincount(after, minlength=before.max() + 1) == 0).any():
        after = np.where(lost[before], before, after)
    return after.astype(np.int32)
