"""Places topics on a plane."""

import numpy as np
from numpy.typing import NDArray
from scipy.stats import rankdata
from sklearn.manifold import smacof

STEP = 5


def cosines(overlap: NDArray[np.float64]) -> NDArray[np.float64]:
    lengths = np.sqrt(np.maximum(np.diag(overlap), 1e-12))
    return overlap / np.outer(lengths, lengths)


def positions(similarity: NDArray[np.float64]) -> NDArray[np.float64]:
    """(n, 2) points with similar topics near each other, by multidimensional scaling.

    Topics of short posts are nearly all at right angles, so it scales the ranks of the similarities.
    """
    count = len(similarity)
    if count < 3:
        return np.eye(count, 2)
    pairs = np.triu_indices(count, 1)
    distances = np.zeros((count, count))
    distances[pairs] = np.sqrt(rankdata(-similarity[pairs].round(9)) / len(pairs[0]))
    return smacof(distances + distances.T, n_init=4 if count <= 100 else 1, random_state=0)[0]


def spread(
    points: NDArray[np.float64], boxes: NDArray[np.float64], canvas: tuple[int, int]
) -> NDArray[np.float64]:
    """The points stretched over a canvas, each moved to the nearest room for its (width, height) box."""
    low, high = boxes / 2, np.array(canvas) - boxes / 2
    placed = low + (points - points.min(axis=0)) / np.maximum(np.ptp(points, axis=0), 1e-9) * (high - low)
    spots = [np.arange(0, size, STEP) for size in canvas]
    for i, box in enumerate(boxes):
        across, down = (
            np.where((low[i, axis] <= each) & (each <= high[i, axis]), (each - placed[i, axis]) ** 2, np.inf)
            for axis, each in enumerate(spots)
        )
        moves = across[:, None] + down
        reach = (box + boxes[:i]) / 2
        firsts, lasts = ((placed[:i] - reach) // STEP).clip(0), (placed[:i] + reach) // STEP + 1
        for (left, top), (right, bottom) in zip(firsts.astype(int), lasts.astype(int), strict=True):
            moves[left:right, top:bottom] = np.inf
        if np.isfinite(moves.min()):
            placed[i] = np.array(np.unravel_index(moves.argmin(), moves.shape)) * STEP
    return placed
