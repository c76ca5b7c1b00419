"""The order in which groups of posts join into ever coarser topics."""

import numpy as np
from numpy.typing import NDArray

from analysis.engine.graph.communities import Labels, collapsed, membership
from analysis.engine.graph.evidence import Fused

_SIZE_PRIOR = 1e-3
_LIKENESS_PRIOR = 2
_TIME_FLOOR = 0.4


def merges_of(
    fused: Fused, labels: Labels, families: Labels | None = None
) -> tuple[NDArray[np.int32], NDArray[np.float64]]:
    """Join groups two at a time, those of one family first. Returns the pairs and the affinity of each.

    Affinity is the weight between two groups over what chance would put there, lowered, as far as time is
    trusted, where they belong to different periods. A small group gains affinity to those like it in meaning
    and time: a knot of near copies keeps its links inside, and would otherwise take the place of a topic.
    """
    between = collapsed(fused.graph, labels).toarray().astype(np.float64)
    size, members = len(between), membership(labels).T.tocsr()
    volumes = between.sum(axis=1) + 1e-6
    total = volumes.sum()
    sums = np.zeros((size, 1)) if fused.vectors is None else (members @ fused.vectors).astype(np.float64)
    products = np.einsum("ik,jk->ij", sums, sums)
    calendars = (members @ membership(fused.periods)).toarray() + 1e-3
    roots = np.sqrt(calendars / calendars.sum(axis=1, keepdims=True))
    family = np.zeros(size, np.int32) if families is None else families
    alive = np.ones(size, bool)
    trust = fused.trust["time"]

    def affinities(group: int) -> NDArray[np.float64]:
        cosines = products[group] / np.sqrt(products[group, group] * products.diagonal() + 1e-12)
        overlap = np.einsum("ij,j->i", roots, roots[group])
        smallness = total / size / np.minimum(volumes, volumes[group])
        prior = _SIZE_PRIOR * smallness * np.exp(2 * cosines)
        prior += _LIKENESS_PRIOR * (smallness - 1).clip(0) * (cosines.clip(0) * overlap**trust) ** 2
        row = between[group] * total / (volumes * volumes[group]) + prior
        row *= (_TIME_FLOOR + (1 - _TIME_FLOOR) * overlap) ** trust
        row = np.where(family == family[group], row, -1 / row)
        return np.where(alive & (np.arange(size) != group), row, -np.inf)

    table = np.array([affinities(group) for group in range(size)])
    merges, heights = np.zeros((size - 1, 2), np.int32), np.zeros(size - 1)
    for step in range(size - 1):
        kept, gone = merges[step] = divmod(int(table.argmax()), size)
        heights[step] = table[kept, gone]
        for matrix in (between, products):
            matrix[kept] += matrix[gone]
            matrix[:, kept] += matrix[:, gone]
        volumes[kept] += volumes[gone]
        calendars[kept] += calendars[gone]
        roots[kept] = np.sqrt(calendars[kept] / calendars[kept].sum())
        alive[gone] = False
        table[gone] = table[:, gone] = -np.inf
        table[kept] = table[:, kept] = affinities(kept)
    return merges, heights
