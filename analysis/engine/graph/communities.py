"""Communities of a weighted graph by the Leiden algorithm (Traag, Waltman and van Eck, 2019)."""

from itertools import pairwise

import numpy as np
from numba import njit
from numpy.typing import NDArray
from scipy import sparse

_LINKS_AT_ONCE = 10_000_000

Labels = NDArray[np.int32]


def leiden(
    graph: sparse.csr_array, resolution: float, rng: np.random.Generator, start: Labels | None = None
) -> Labels:
    """A community from 0 for each node of a symmetric graph, by one pass that raises modularity.

    A higher `resolution` gives smaller communities. A pass from `start` is never worse than `start`.
    """
    strength = graph.sum(axis=1, dtype=np.float64)
    cost = resolution / max(strength.sum(), 1e-12)
    node_of = np.arange(graph.shape[0], dtype=np.int32)
    labels = node_of.copy() if start is None else start.copy()
    while True:
        order = rng.permutation(len(labels)).astype(np.int32)
        _move(graph.indptr, graph.indices, graph.data, strength, cost, order, labels)
        parts = renumbered(_refine(graph.indptr, graph.indices, graph.data, strength, cost, order, labels))
        size = int(parts.max()) + 1
        if size == len(labels):
            return renumbered(labels[node_of])
        coarse = np.empty(size, np.int32)
        coarse[parts] = labels
        graph, strength = collapsed(graph, parts), np.bincount(parts, strength)
        labels, node_of = renumbered(coarse), parts[node_of]


def renumbered(labels: NDArray[np.integer]) -> Labels:
    """The same groups, numbered from 0 with no gap."""
    return (np.cumsum(np.bincount(labels) > 0, dtype=np.int32) - 1)[labels]


def membership(labels: NDArray[np.integer], size: int | None = None) -> sparse.csr_array:
    """(n_items, n_groups) with a 1 at each item's group, and an empty row where its label is negative."""
    placed = labels >= 0
    ends = np.concatenate([[0], np.cumsum(placed)]).astype(np.int32)
    entries = (np.ones(ends[-1], np.float32), labels[placed].astype(np.int32), ends)
    return sparse.csr_array(entries, shape=(len(labels), size or int(labels.max(initial=0)) + 1))


def collapsed(graph: sparse.csr_array, labels: Labels) -> sparse.csr_array:
    """The graph of the groups, with the weight inside each on the diagonal."""
    members = membership(labels)
    groups = members.T.tocsr()
    # Some groups at a time, or the product in between would be as large as the graph.
    cuts = np.linspace(0, groups.shape[0], graph.nnz // _LINKS_AT_ONCE + 2).astype(int)
    return sparse.vstack([groups[start:end] @ graph @ members for start, end in pairwise(cuts)], "csr")


def votes_of(graph: sparse.csr_array, labels: Labels) -> sparse.csr_array:
    """(n_units, n_groups) the share of each unit's links that go to each group. A row sums to 1 at most."""
    votes = graph @ membership(labels)
    votes.data /= np.repeat(graph.sum(axis=1).clip(1e-30), np.diff(votes.indptr))
    return votes


@njit(cache=True, nogil=True)
def _move(
    ends: NDArray,
    others: NDArray,
    weights: NDArray,
    strength: NDArray,
    cost: float,
    order: NDArray,
    labels: Labels,
) -> None:
    """Move nodes to their best community until none gains, revisiting only the neighbours of a move."""
    n = len(labels)
    totals = np.zeros(n)
    for node in range(n):
        totals[labels[node]] += strength[node]
    pull, seen = np.zeros(n), np.empty(n, np.int32)
    queue, queued = order.copy(), np.ones(n, np.bool_)
    head, waiting = 0, n
    while waiting:
        node = queue[head]
        head, waiting, queued[node] = (head + 1) % n, waiting - 1, False
        count = 0
        for edge in range(ends[node], ends[node + 1]):
            if others[edge] != node and weights[edge] > 0:
                label = labels[others[edge]]
                if pull[label] == 0:
                    seen[count] = label
                    count += 1
                pull[label] += weights[edge]
        own = best = labels[node]
        totals[own] -= strength[node]
        best_gain = pull[own] - cost * strength[node] * totals[own] + 1e-6 * strength[node]
        for label in seen[:count]:
            gain = pull[label] - cost * strength[node] * totals[label]
            if gain > best_gain:
                best, best_gain = label, gain
            pull[label] = 0
        totals[best] += strength[node]
        if best != own:
            labels[node] = best
            for other in others[ends[node] : ends[node + 1]]:
                if not queued[other] and labels[other] != best:
                    queue[(head + waiting) % n] = other
                    waiting, queued[other] = waiting + 1, True


@njit(cache=True, nogil=True)
def _refine(
    ends: NDArray,
    others: NDArray,
    weights: NDArray,
    strength: NDArray,
    cost: float,
    order: NDArray,
    labels: Labels,
) -> Labels:
    """Cut each community into connected parts: a node that is still alone joins the part it gains most by."""
    n = len(labels)
    parts, totals, alone = np.arange(n, dtype=np.int32), strength.copy(), np.ones(n, np.bool_)
    pull, seen = np.zeros(n), np.empty(n, np.int32)
    for node in order:
        if not alone[node]:
            continue
        count = 0
        for edge in range(ends[node], ends[node + 1]):
            other = others[edge]
            if other != node and labels[other] == labels[node] and weights[edge] > 0:
                if pull[parts[other]] == 0:
                    seen[count] = parts[other]
                    count += 1
                pull[parts[other]] += weights[edge]
        best, best_gain = node, 0.0
        for part in seen[:count]:
            gain = pull[part] - cost * strength[node] * totals[part]
            if gain > best_gain:
                best, best_gain = part, gain
            pull[part] = 0
        if best != node:
            parts[node], alone[best] = best, False
            totals[best] += strength[node]
    return parts
