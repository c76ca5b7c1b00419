"""The core of `linear`: a support vector machine on a sparse and a dense block, and its calibration."""

import numpy as np
from numpy.typing import NDArray
from scipy import optimize, sparse, special

Floats = NDArray[np.float32]

COST = 0.15
"""The usual C, for two blocks whose rows each have length 1."""
_MOST_ITERATIONS = 200


def margins(tfidf: sparse.csr_array, vectors: Floats, weights: Floats) -> Floats:
    """(n_posts, n_classes). `weights` has a row for each word, then for each dimension, then the bias."""
    words = tfidf.shape[1]
    return tfidf @ weights[:words] + vectors @ weights[words:-1] + weights[-1]


def fit_margins(
    tfidf: sparse.csr_array, vectors: Floats, places: NDArray[np.intp], worth: Floats, classes: int
) -> Floats:
    """Minimise ½‖W‖² + C Σ worth × max(0, 1 - sign × margin)², each class against the rest.

    This is `LinearSVC`'s objective. That class would copy the embeddings into a sparse matrix of four
    times their size.
    """
    signs = np.where(places[:, None] == np.arange(classes), np.float32(1), np.float32(-1))
    costs = (COST * worth)[:, None].astype(np.float32)

    def loss(flat: NDArray[np.float64]) -> tuple[float, NDArray[np.float64]]:
        short = np.maximum(
            1 - signs * margins(tfidf, vectors, flat.reshape(-1, classes).astype(np.float32)), 0
        )
        pull = -2 * costs * signs * short
        slope = np.concatenate([tfidf.T @ pull, vectors.T @ pull, pull.sum(axis=0, keepdims=True)])
        return flat @ flat / 2 + (costs * short**2).sum(dtype=np.float64), flat + slope.ravel()

    start = np.zeros((tfidf.shape[1] + vectors.shape[1] + 1) * classes)
    options = {"maxiter": _MOST_ITERATIONS, "maxcor": 5, "ftol": 1e-5}
    found = optimize.minimize(loss, start, jac=True, method="L-BFGS-B", options=options)
    return found.x.reshape(-1, classes).astype(np.float32)


def fit_sharpness(held_out: Floats, places: NDArray[np.intp]) -> float:
    """The factor that turns margins into the likeliest probabilities, by softmax (temperature scaling).

    One imagined error keeps it finite where every held-out post is right, as in Platt's method.
    """
    doubt = 1 / (len(places) + 2)

    def surprise(factor: float) -> float:
        logs = special.log_softmax(factor * held_out.astype(np.float64), axis=1)
        return -(1 - doubt) * logs[np.arange(len(places)), places].mean() - doubt * logs.mean()

    return float(optimize.minimize_scalar(surprise, bounds=(0.01, 30), method="bounded").x)
