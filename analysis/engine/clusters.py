"""Low-rank coordinates and k-means, as several methods need them."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.cluster import KMeans
from sklearn.exceptions import ConvergenceWarning
from threadpoolctl import threadpool_limits

_SPARE_DIRECTIONS = 10
_PASSES = 4
_DOUBT = 0.2
_NEGLIGIBLE = 1e-6


@contextmanager
def repeatably() -> Iterator[None]:
    """Hold BLAS and OpenMP to one thread, since they round differently with more.

    scikit-learn's warning is muted: a fit that stops at its limit or with fewer clusters shows in the result.
    """
    with threadpool_limits(1), warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)
        yield


def leading_directions(
    matrix: sparse.csr_array, count: int, random: np.random.Generator
) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
    """Up to `count` left singular vectors (as columns) and their singular values, by subspace iteration."""
    basis = random.standard_normal((matrix.shape[1], count + _SPARE_DIRECTIONS), dtype=np.float32)
    for _ in range(_PASSES):
        basis, _ = _orthonormal(matrix.T @ (matrix @ basis))
    vectors, values = _orthonormal(matrix @ basis)
    return vectors[:, :count], values[:count]


def _orthonormal(columns: NDArray[np.float32]) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
    """The left singular vectors and values of a tall matrix, largest first, less those that are noise."""
    squares, rotation = np.linalg.eigh((columns.T @ columns).astype(np.float64))
    kept = np.flatnonzero(squares > squares[-1] * _NEGLIGIBLE)[::-1]
    values = np.sqrt(squares[kept])
    return columns @ (rotation[:, kept] / values).astype(np.float32), values.astype(np.float32)


def unit_length(points: NDArray[np.floating]) -> NDArray[Any]:
    """The rows scaled to length 1; a row of zeros stays."""
    return points / np.maximum(np.linalg.norm(points, axis=1, keepdims=True), 1e-20)


def fit_kmeans(
    points: NDArray[np.floating], k: int, random: np.random.Generator, restarts: int, most: int = 10_000
) -> KMeans:
    """k-means fitted to at most `most` of the points (more for a large k), the best of several starts."""
    chosen = points[random.permutation(len(points))[: max(most, 100 * k)]]
    return KMeans(min(k, len(chosen)), n_init=restarts, random_state=random.integers(2**31)).fit(chosen)


def rough_clusters(
    matrix: sparse.csr_array, k: int, dimensions: int, random: np.random.Generator, restarts: int = 3
) -> NDArray[np.int32]:
    """A cluster for each row, by its angle in the matrix's leading singular directions."""
    vectors, values = leading_directions(matrix, dimensions, random)
    points = unit_length(vectors * values)
    return fit_kmeans(points, k, random, restarts).predict(points)


def starting_weights(
    clusters: NDArray[np.integer], k: int, random: np.random.Generator
) -> NDArray[np.float32]:
    """Weights that start a factorisation: most on each row's cluster, and none at 0, which could not grow.

    A row whose cluster is negative leans nowhere.
    """
    weights = (random.random((len(clusters), k), dtype=np.float32) + 0.5) * (_DOUBT / k)
    known = np.flatnonzero(clusters >= 0)
    weights[known, clusters[known]] += 1 - _DOUBT
    return weights
