"""How well topics agree with gold labels."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.optimize import linear_sum_assignment
from scipy.special import entr, gammaln

from analysis.engine.result import UNASSIGNED
from annotation.frames import listed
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
    found = np.asarray(topics)
    if found.dtype.kind not in "iuf" or not ((found >= UNASSIGNED) & (found == np.floor(found))).all():
        raise InputError("Topics must be whole numbers from 0, or -1 for a post with none.")
    found = found.astype(np.int64)
    given = listed(gold)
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
    names = [name for name in MEASURES if with_ami or name != "ami"]
    return {name: float(measure_tables(np.asarray(table)[None], name)[0]) for name in names}


def measure_tables(tables: NDArray[Any], name: str) -> NDArray[np.float64]:
    """One of `MEASURES` for each of several tables, (n_tables, rows, labels), such as a bootstrap's.

    For AMI, the information expected by chance in the first table serves for them all.
    """
    tables = np.asarray(tables, dtype=np.float64)
    total, placed = np.maximum(tables.sum(axis=(1, 2)), 1), tables[:, :-1]
    match name:
        case "purity":
            return placed.max(axis=2).sum(axis=1) / total
        case "inverse_purity":
            return placed.max(axis=1, initial=0).sum(axis=1) / total
        case "accuracy":
            return (
                np.array([each[linear_sum_assignment(each, maximize=True)].sum() for each in placed]) / total
            )
        case "coverage":
            return placed.sum(axis=(1, 2)) / total
        case "largest_share":
            return placed.sum(axis=2).max(axis=1, initial=0) / total
        case "precision" | "recall" | "f":
            found, wanted = _pairs(placed.sum(axis=2)), _pairs(tables.sum(axis=1))
            possible = {"precision": found, "recall": wanted, "f": (found + wanted) / 2}[name]
            return _pairs(placed) / np.maximum(possible, 0.5)
        case "nmi" | "ami" | "ari":
            return _agreement(tables, total, name)
    raise InputError(f"There is no measure {name!r}. Choose from {', '.join(MEASURES)}.")


def _agreement(tables: NDArray[np.float64], total: NDArray[np.float64], name: str) -> NDArray[np.float64]:
    """NMI, AMI or ARI: each is (observed - chance) / (best - chance), and 1 for identical partitions."""
    sizes, classes = tables.sum(axis=2), tables.sum(axis=1)
    same_cluster, same_label, same_both = _pairs(sizes), _pairs(classes), _pairs(tables)
    if name == "ari":
        observed, best = same_both, (same_cluster + same_label) / 2
        chance = same_cluster * same_label / np.maximum(_pairs(total), 1)
    else:
        best = (_entropy(sizes, total) + _entropy(classes, total)) / 2
        observed = np.maximum(2 * best - _entropy(tables, total), 0)
        chance = np.array(_expected_information(sizes[0], classes[0]) if name == "ami" else 0)
    differ = (same_both != same_cluster) | (same_both != same_label)
    return np.divide(observed - chance, best - chance, out=np.ones(len(tables)), where=differ)


def _pairs(counts: NDArray[np.float64]) -> NDArray[np.float64]:
    return (counts * (counts - 1) / 2).sum(axis=tuple(range(1, counts.ndim)))


def _entropy(counts: NDArray[np.float64], total: NDArray[np.float64]) -> NDArray[np.float64]:
    return entr(counts.reshape(len(counts), -1) / total[:, None]).sum(axis=1)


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
