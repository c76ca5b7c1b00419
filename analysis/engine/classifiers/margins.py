"""The core of `linear`: a support vector machine on a sparse and a dense block, and its calibration."""

from collections.abc import Callable
from functools import partial

import numpy as np
from numpy.typing import NDArray
from scipy import optimize, sparse, special

Floats = NDArray[np.float32]

COST = 0.15
"""The usual C, for two blocks whose rows each have length 1."""
_MOST_STEPS, _LINE_STEPS = 30, 3
_TOLERANCE, _ROUGHLY, _TINY = 0.005, 0.1, 1e-20
_RIDGE, _CLOSELY = 0.5, 0.002


def margins(tfidf: sparse.csr_array, vectors: Floats, weights: Floats) -> Floats:
    """(n_posts, n_classes). `weights` has a row for each word, then for each dimension, then the bias."""
    words = tfidf.shape[1]
    return tfidf @ weights[:words] + vectors @ weights[words:-1] + weights[-1]


def fit_margins(
    tfidf: sparse.csr_array, vectors: Floats, places: NDArray[np.intp], worth: Floats, classes: int
) -> Floats:
    """Minimise ½‖W‖² + C Σ worth × max(0, 1 - sign × margin)², each class against the rest.

    This is `LinearSVC`'s objective and its truncated Newton method, for all classes at once. That class
    would copy the embeddings into a sparse matrix of four times their size.
    """
    signs = np.where(places[:, None] == np.arange(classes), np.float32(1), np.float32(-1))
    costs = (2 * COST * worth)[:, None].astype(np.float32)
    gathered = partial(_gathered, tfidf, vectors)

    def curved(direction: Floats, inside: Floats) -> Floats:
        return direction + gathered(inside * margins(tfidf, vectors, direction))

    weights = np.zeros((tfidf.shape[1] + vectors.shape[1] + 1, classes), np.float32)
    gaps = signs.copy()
    for _ in range(_MOST_STEPS):
        inside = costs * (signs * gaps > 0)
        downhill = gathered(inside * gaps) - weights
        # The objective's curvature is at least 1, so the slope bounds the distance to the best weights.
        if (_dots(downhill, downhill) <= _TOLERANCE**2 * _dots(weights, weights)).all():
            break
        step = _solved(partial(curved, inside=inside), downhill)
        moves, length = margins(tfidf, vectors, step), np.ones(classes, np.float32)
        along, squared = _dots(weights, step), _dots(step, step)
        for _ in range(_LINE_STEPS):
            left = gaps - length * moves
            pull = costs * (signs * left > 0) * moves
            length -= (along + length * squared - _dots(pull, left)) / (squared + _dots(pull, moves) + _TINY)
        weights += length * step
        gaps -= length * moves
    return weights


def fit_scores(tfidf: sparse.csr_array, vectors: Floats, scores: Floats) -> Floats:
    """Weights whose margins come close to these scores: ridge regression."""

    def curved(direction: Floats) -> Floats:
        return _RIDGE * direction + _gathered(tfidf, vectors, margins(tfidf, vectors, direction))

    return _solved(curved, _gathered(tfidf, vectors, scores), _CLOSELY)


def _gathered(tfidf: sparse.csr_array, vectors: Floats, by_post: Floats) -> Floats:
    return np.concatenate([tfidf.T @ by_post, vectors.T @ by_post, by_post.sum(axis=0, keepdims=True)])


def _solved(times: Callable[[Floats], Floats], target: Floats, within: float = _ROUGHLY) -> Floats:
    """Roughly the x with `times(x) = target`, by conjugate gradients in each column."""
    found, residual, direction = np.zeros_like(target), target.copy(), target
    size = first = _dots(residual, residual)
    for _ in range(_MOST_STEPS):
        image = times(direction)
        length = size / (_dots(direction, image) + _TINY)
        found += length * direction
        residual -= length * image
        size, before = _dots(residual, residual), size
        if size.sum() <= within**2 * first.sum():
            break
        direction = np.add(residual, size / (before + _TINY) * direction)
    return found


def _dots(first: Floats, second: Floats) -> Floats:
    return np.einsum("ij,ij->j", first, second)


def fit_sharpness(held_out: Floats, places: NDArray[np.intp]) -> float:
    """The factor that turns margins into the likeliest probabilities, by softmax (temperature scaling).

    One imagined error keeps it finite where every held-out post is right, as in Platt's method.
    """
    doubt = 1 / (len(places) + 2)

    def surprise(factor: float) -> float:
        logs = special.log_softmax(factor * held_out.astype(np.float64), axis=1)
        return -(1 - doubt) * logs[np.arange(len(places)), places].mean() - doubt * logs.mean()

    return float(optimize.minimize_scalar(surprise, bounds=(0.01, 30), method="bounded").x)
