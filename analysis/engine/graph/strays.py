"""Which posts fit nothing."""

import numpy as np
from numpy.typing import NDArray

from analysis.engine.graph.content import Vectors
from analysis.engine.graph.neighbours import Neighbours, cosines

_NEAREST = 10
_LEAST_FIT = 0.64


def closeness_of(embeddings: Vectors, neighbours: Neighbours) -> NDArray[np.float32]:
    """Each unit's mean cosine to its nearest.

    The embeddings must not be centred: that would make all strays alike, in being unlike the rest.
    """
    rows, real = neighbours.rows[:, :_NEAREST], neighbours.similarity[:, :_NEAREST] > 0
    own = np.repeat(np.arange(len(rows), dtype=np.int32), rows.shape[1])
    found = cosines(embeddings, own, rows.ravel()).reshape(rows.shape)
    return (found * real).sum(axis=1) / real.sum(axis=1).clip(1).astype(np.float32)


def are_strays(closeness: NDArray[np.float32], usual: NDArray[np.float32]) -> NDArray[np.bool_]:
    """Those that lie much further from their nearest than the usual post does."""
    return closeness < _LEAST_FIT * np.median(usual[usual > 0]) if (usual > 0).any() else closeness < 0
