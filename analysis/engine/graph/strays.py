"""Which posts fit nothing."""

import numpy as np
from numpy.typing import NDArray

from analysis.engine.graph.neighbours import Neighbours, cosines

_NEAREST = 10
_LEAST_FIT = 0.65


def closeness_of(embeddings: NDArray[np.int8], neighbours: Neighbours) -> NDArray[np.float32]:
    """Each unit's mean cosine to its nearest.

    The embeddings must not be centred: that would make all strays alike, in being unlike the rest.
    """
    own, rows = np.arange(len(embeddings), dtype=np.int32), neighbours.rows[:, :_NEAREST]
    lengths = np.sqrt(cosines(embeddings, own, own)).clip(1)
    alike = np.empty(rows.shape, np.float32)
    for rank, others in enumerate(rows.T):
        alike[:, rank] = cosines(embeddings, own, others.copy()) / (lengths * lengths[others])
    return _mean(alike, neighbours)


def in_company(closeness: NDArray[np.float32], neighbours: Neighbours) -> NDArray[np.float32]:
    """Closeness, marked down where the nearest are loose themselves: strays of a kind find each other."""
    around = _mean(closeness[neighbours.rows[:, :_NEAREST]], neighbours)
    return closeness * np.sqrt((around / _usual(closeness)).clip(0))


def are_strays(closeness: NDArray[np.float32], usual: NDArray[np.float32]) -> NDArray[np.bool_]:
    """Those that lie much further from their nearest than the usual post does."""
    return closeness < _LEAST_FIT * _usual(usual) if (usual > 0).any() else closeness < 0


def _usual(closeness: NDArray[np.float32]) -> float:
    return float(np.median(closeness[closeness > 0])) if (closeness > 0).any() else 1.0


def _mean(values: NDArray[np.float32], neighbours: Neighbours) -> NDArray[np.float32]:
    real = neighbours.similarity[:, :_NEAREST] > 0
    return (values * real).sum(axis=1) / real.sum(axis=1).clip(1).astype(np.float32)
