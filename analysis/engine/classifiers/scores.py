"""Precision, recall and F1, from a confusion matrix of gold labels by predicted labels."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from analysis.engine.classifiers.catalogue import POOR

MEASURES = ("precision", "recall", "F1")


@dataclass(frozen=True)
class ClassScores:
    """`per_class` is (n_classes, 3) and the means are (3,), in the order of `MEASURES`.

    The macro mean is over the classes that have a test post or were predicted, as in scikit-learn;
    the others' rows are NaN. A ratio of nothing to nothing counts as 0.
    """

    per_class: NDArray[np.float64]
    micro: NDArray[np.float64]
    macro: NDArray[np.float64]


def confusion(gold: NDArray[np.integer], predicted: NDArray[np.integer], classes: int) -> NDArray[np.intp]:
    cells = gold.astype(np.intp) * classes + predicted
    return np.bincount(cells, minlength=classes**2).reshape(classes, classes)


def class_scores(counts: ArrayLike) -> ClassScores:
    """
    >>> class_scores([[3, 1], [0, 4]]).per_class.round(2)
    array([[1.  , 0.75, 0.86],
           [0.8 , 1.  , 0.89]])
    """
    table = np.asarray(counts, np.float64)
    right, predicted, gold = table.diagonal(), table.sum(axis=0), table.sum(axis=1)
    wholes = np.stack([predicted, gold, (predicted + gold) / 2], axis=1)
    per_class = right[:, None] / np.where(wholes > 0, wholes, 1)
    per_class[predicted + gold == 0] = np.nan
    return ClassScores(per_class, right.sum() / wholes.sum(axis=0), np.nanmean(per_class, axis=0))


def is_poor(counts: ArrayLike) -> bool:
    """By the labels that have test posts: one stray prediction gives any other an F1 of 0.

    >>> is_poor([[98, 1, 1], [0, 0, 0], [0, 0, 0]]), is_poor([[9, 0], [9, 0]])
    (False, True)
    """
    tested = np.asarray(counts).any(axis=1)
    return bool(class_scores(counts).per_class[tested, 2].mean() < POOR)


def with_mix(counts: NDArray[np.integer], mix: NDArray[np.integer]) -> NDArray[np.float64]:
    """The confusion matrix as it would be if the gold labels stood in the proportions of `mix`."""
    return counts * (mix / np.maximum(counts.sum(axis=1), 1))[:, None]
