"""One division of the posts against another."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import linear_sum_assignment

from analysis.engine.metrics import score_table

# A measure that hardly moves with k must not count as much as one that does.
_LEAST_SPAN = 0.05


def crossed(topics: NDArray[Any], others: NDArray[Any]) -> NDArray[np.int64]:
    """Posts by their topic in two runs. The last row and column hold the unassigned."""
    rows, columns = int(topics.max()) + 2, int(others.max()) + 2
    cells = topics.astype(np.int64) % rows * columns + others % columns
    return np.bincount(cells, minlength=rows * columns).reshape(rows, columns)


def matches(table: NDArray[Any]) -> dict[int, int]:
    """For each column, its row in the one-to-one matching that shares the most posts, if it shares any.

    >>> matches(np.array([[5, 4, 0], [4, 0, 0], [0, 0, 0]]))
    {1: 0, 0: 1}
    """
    rows, columns = linear_sum_assignment(table, maximize=True)
    return {int(column): int(row) for row, column in zip(rows, columns, strict=True) if table[row, column]}


def likeness(topics: NDArray[Any], others: NDArray[Any]) -> float:
    """The adjusted Rand index of two runs on the same posts: 1 for the same topics, 0 for chance."""
    return score_table(crossed(topics, others), with_ami=False)["ari"]


def suggested_k(evidence: Mapping[int, Mapping[str, float]]) -> tuple[int, list[str]]:
    """The k that does best over some measures, each scaled from its worst k to its best; and those it tops.

    The smaller k wins a tie.

    >>> suggested_k({4: {"a": 0.9, "b": 0.2}, 8: {"a": 0.8, "b": 0.3}, 16: {"a": 0.1, "b": 0.1}})
    (8, ['b'])
    """
    ks = sorted(evidence)
    names = [name for name in evidence[ks[0]] if all(name in evidence[k] for k in ks)]
    values = np.array([[evidence[k][name] for name in names] for k in ks])
    scaled = (values - values.min(axis=0)) / np.maximum(np.ptp(values, axis=0), _LEAST_SPAN)
    best = int(scaled.sum(axis=1).argmax())
    return ks[best], [
        name for name, top in zip(names, values[best] == values.max(axis=0), strict=True) if top
    ]
