"""How alike small groups of posts are, and the order in which they join into ever coarser topics."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from analysis.engine.graph.communities import Labels, collapsed, membership
from analysis.engine.graph.evidence import Fused

# A few steps along the links average out a group's wording and leave its subject. A long walk forgets the
# words altogether, and shows only which part of the graph it cannot leave.
_SHORT_WALK, _LONG_WALK = 3, 32
# Walks swell a few broad directions, such as praise against policy, until they drown the subjects.
_DAMPING = 0.3

Matrix = NDArray[np.float64]


def likeness_of(fused: Fused, groups: Labels) -> Matrix:
    """(n_groups, n_groups) cosines of what is said around each group.

    Posts of different periods or conversations can share their words but no links. So as far as those count,
    groups are also alike if long walks from them end in the same places, or if they fall in the same periods.
    """
    between = collapsed(fused.graph, groups).toarray().astype(np.float64) + 1e-9 * np.eye(groups.max() + 1)
    volumes = between.sum(axis=1)
    step = between / volumes[:, None]
    members, sizes, by_time = membership(groups).T, np.bincount(groups)[:, None], fused.trust["time"] ** 2
    likeness, weight = np.zeros_like(step), 1.0
    if fused.vectors is not None:
        # A step within a thread leads nowhere new, so it does not count.
        steps = round(_SHORT_WALK / max(1 - fused.shares["conversation"], _SHORT_WALK / _LONG_WALK))
        around = np.linalg.matrix_power(step, steps) @ (fused.totals(groups) / sizes)
        _, spreads, axes = np.linalg.svd(around * np.sqrt(sizes), full_matrices=False)
        likeness = _cosines(around @ axes.T / spreads.clip(1e-9) ** _DAMPING)
        weight = max(by_time, fused.shares["conversation"])
    if weight:
        ends = np.linalg.matrix_power(step, _LONG_WALK) - volumes / volumes.sum()
        likeness += weight * _cosines(ends / np.sqrt(volumes))
    if by_time:
        calendar = np.sqrt(step @ ((members @ membership(fused.periods)).toarray() / sizes))
        likeness += by_time / 4 * _cosines(calendar - np.average(calendar, axis=0, weights=volumes))
    np.fill_diagonal(likeness, likeness.diagonal().max() or 1)
    return likeness / likeness[0, 0]


def merges_of(likeness: Matrix, sizes: NDArray, levels: Sequence[Labels] = ()) -> tuple[Labels, Matrix]:
    """Join groups two at a time, within the nested `levels` first. Returns the pairs, and the cosine of each.

    The next pair is the one that loses least likeness to its centre, over the cube root of its size. That
    is between Ward's rule, which evens sizes out, and joining the nearest, which leaves outliers as topics.
    """
    count, sizes = len(sizes), sizes.astype(np.float64)
    products = likeness * np.outer(sizes, sizes)
    alive = np.ones(count, bool)

    def costs(group: int) -> Matrix:
        squares = products.diagonal()
        joint = np.sqrt((squares[group] + squares + 2 * products[group]).clip(0))
        loss = np.sqrt(squares[group]) + np.sqrt(squares) - joint
        row = loss * np.cbrt(1 / sizes[group] + 1 / sizes) + 1e9 * sum(
            level != level[group] for level in levels
        )
        return np.where(alive & (np.arange(count) != group), row, np.inf)

    table = np.array([costs(group) for group in range(count)])
    merges, cosines = np.zeros((count - 1, 2), np.int32), np.zeros(count - 1)
    for step in range(count - 1):
        kept, gone = merges[step] = divmod(int(table.argmin()), count)
        cosines[step] = products[kept, gone] / np.sqrt(products[kept, kept] * products[gone, gone] + 1e-30)
        products[kept] += products[gone]
        products[:, kept] += products[:, gone]
        products[kept, kept] = max(products[kept, kept], 0)
        sizes[kept] += sizes[gone]
        alive[gone] = False
        table[gone] = table[:, gone] = np.inf
        table[kept] = table[:, kept] = costs(kept)
    return merges, cosines


def joined(merges: NDArray[np.int32], k: int) -> Labels:
    """The topic of each leaf once merges have left k, or as near to k as there are leaves."""
    topic_of_leaf = np.arange(len(merges) + 1)
    for kept, gone in merges[: max(len(merges) + 1 - k, 0)].tolist():
        topic_of_leaf[topic_of_leaf == gone] = kept
    return np.unique(topic_of_leaf, return_inverse=True)[1].astype(np.int32)


def topics_of(leaves: NDArray[np.integer], merges: NDArray[np.int32], k: int) -> Labels:
    """The topic among k of each item that has a leaf, and -1 for the others."""
    return np.append(joined(merges, k), np.int32(-1))[leaves]


def _cosines(rows: Matrix) -> Matrix:
    rows = rows / np.linalg.norm(rows, axis=1, keepdims=True).clip(1e-30)
    return rows @ rows.T
