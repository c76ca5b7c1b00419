"""How well topics agree with gold labels."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.optimize import linear_sum_assignment
from scipy.special import entr, gammaln

from analysis.engine.result import UNASSIGNED
from topicsite.errors import InputError

MEASURES = {
    "purity": "Purity",
    "inverse_purity": "Inverse purity",
    "nmi": "NMI",
    "ami": "AMI",
    "ari": "ARI",
    "accuracy": "Matched accuracy",
    "precision": "Pairwise precision",
    "recall": "Pairwise recall",
    "f": "Pairwise F",
    "coverage": "Coverage",
    "largest_share": "Largest topic's share",
}


def score(gold: Sequence[Any] | NDArray[Any], topics: ArrayLike) -> dict[str, float]:
    """Every one of `MEASURES`, on the posts that have a label (None, NaN and "" are none).

    Unassigned posts are one extra cluster in NMI, AMI and ARI. They are wrong in purity, inverse purity
    and matched accuracy, and are paired with no post. NMI and AMI divide by the mean of the entropies.

    >>> round(score(list("aaabcc"), [0, 0, 1, 2, 3, 3])["nmi"], 4)
    0.8641
    """
    return score_table(contingency(gold, topics)[0])


def contingency(gold: Sequence[Any] | NDArray[Any], topics: ArrayLike) -> tuple[NDArray[np.int64], list[Any]]:
    """Labelled posts by topic (rows, the last for unassigned posts) and label; and the labels, sorted."""
    found = np.asarray(topics, dtype=np.int64)
    given = gold.tolist() if isinstance(gold, np.ndarray) else list(gold)
    if len(given) != len(found):
        raise InputError(f"There are {len(given)} labels for {len(found)} posts.")
    labels = sorted(label for label in set(given) if label not in (None, "") and label == label)
    if not labels:
        raise InputError("None of these posts has a label, so there is nothing to score against.")
    column_of = {label: column for column, label in enumerate(labels)}
    columns = np.array([column_of.get(label, -1) for label in given])
    n_rows = int(found.max()) + 2
    cells = np.where(found == UNASSIGNED, n_rows - 1, found) * len(labels) + columns
    return np.bincount(cells[columns >= 0], minlength=n_rows * len(labels)).reshape(n_rows, -1), labels


def score_table(table: NDArray[Any], with_ami: bool = True) -> dict[str, float]:
    """`MEASURES` from a table as `contingency` makes it. AMI is the slow one, and can be left out."""
    table = np.asarray(table, dtype=np.float64)
    total, placed = table.sum(), table[:-1]
    sizes, classes = table.sum(axis=1), table.sum(axis=0)

    entropy = (entr(sizes / total).sum() + entr(classes / total).sum()) / 2
    information = max(2 * entropy - entr(table / total).sum(), 0.0)
    same_cluster, same_label, same_both = _pairs(sizes), _pairs(classes), _pairs(table)
    identical = same_both == same_cluster == same_label
    by_chance = same_cluster * same_label / max(_pairs(total), 1)
    found_pairs, right_pairs = _pairs(sizes[:-1]), _pairs(placed)

    scores = {
        "purity": placed.max(axis=1).sum() / total,
        "inverse_purity": placed.max(axis=0, initial=0).sum() / total,
        "nmi": 1 if identical else information / entropy,
        "ari": 1 if identical else (same_both - by_chance) / ((same_cluster + same_label) / 2 - by_chance),
        "accuracy": placed[linear_sum_assignment(placed, maximize=True)].sum() / total,
        "precision": right_pairs / max(found_pairs, 1),
        "recall": right_pairs / max(same_label, 1),
        "f": 2 * right_pairs / max(found_pairs + same_label, 1),
        "coverage": placed.sum() / total,
        "largest_share": sizes[:-1].max(initial=0) / total,
    }
    if with_ami:
        expected = _expected_information(sizes, classes)
        scores["ami"] = 1 if identical else (information - expected) / (entropy - expected)
    return {name: float(scores[name]) for name in MEASURES if name in scores}


def _pairs(counts: NDArray[np.float64]) -> float:
    return float((counts * (counts - 1)).sum() / 2)


def _expected_information(sizes: NDArray[np.float64], classes: NDArray[np.float64]) -> float:
    """The mean mutual information of random tables with these margins (Vinh, Epps and Bailey 2010)."""
    total = int(sizes.sum())
    log_factorial = gammaln(np.arange(total + 1) + 1)

    def log_choose(n: Any, r: Any) -> Any:
        return log_factorial[n] - log_factorial[r] - log_factorial[n - r]

    expected = 0.0
    distinct_classes = list(
        zip(*np.unique(classes[classes > 0].astype(int), return_counts=True), strict=True)
    )
    for size, n_sizes in zip(*np.unique(sizes[sizes > 0].astype(int), return_counts=True), strict=True):
        for members, n_classes in distinct_classes:
            shared = np.arange(max(1, size + members - total), min(size, members) + 1)
            ways = log_choose(members, shared) + log_choose(total - members, size - shared)
            information = shared / total * np.log(total * shared / (size * members))
            expected += n_sizes * n_classes * (information * np.exp(ways - log_choose(total, size))).sum()
    return expected
