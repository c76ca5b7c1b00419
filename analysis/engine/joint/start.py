"""Where the factorisation starts: a spectral clustering of the posts by their ties."""

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from analysis.engine.clusters import fit_kmeans, leading_directions, repeatably, starting_weights, unit_length

_REGULARISER = 0.1


def start(ties: sparse.csr_array, k: int, seed: int) -> NDArray[np.float32]:
    """A first W, (n_posts, k), from a posts-by-ties matrix.

    With X the pattern of the ties, X Xᵀ has the pattern of A, so the singular vectors of X stand in for the
    eigenvectors of A without forming it. Each post leans to its cluster, and its weights are scaled so that
    the rows of W Wᵀ sum to about those of A.
    """
    random = np.random.default_rng(seed)
    pattern = ties.sign()
    sizes = pattern.sum(axis=0)
    # Damp large ties, which would fill the leading directions, and regularise the degrees, or else each
    # small island of posts would take a direction of its own.
    damped = pattern @ sparse.diags_array(sizes**-0.25)
    degrees = damped @ damped.sum(axis=0)
    normalised = sparse.diags_array((degrees + _REGULARISER * degrees.mean()) ** -0.5) @ damped

    tied = np.flatnonzero(degrees)
    clusters = np.full(len(degrees), -1)
    with repeatably():
        points = unit_length(leading_directions(normalised, k, random)[0][tied])
        clusters[tied] = fit_kmeans(points, k, random, restarts=3).predict(points)
    weights = starting_weights(clusters, k, random)
    weights *= (pattern @ sizes + 1)[:, None] / 2
    return weights / np.sqrt(weights.sum(axis=0))
