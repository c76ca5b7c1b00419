"""How far topics, and each post's place in them, are found again in half of the posts."""

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import isotonic_regression

from analysis.engine.graph.communities import Labels, membership
from analysis.engine.graph.evidence import Fused
from analysis.engine.graph.partition import Tree, grow_tree
from analysis.engine.threads import in_threads

_SPLITS = 2

Shares = NDArray[np.float32]


def half_trees(
    fused: Fused, wanted: NDArray[np.bool_], k: int, rng: np.random.Generator, threads: int | None
) -> list[Tree]:
    """Split the units in two at random, a few times, and find k topics in each half by its own links."""
    sides = [rng.permutation(len(wanted)) % 2 == 0 for _ in range(_SPLITS)]
    halves = [half for side in sides for half in (wanted & side, wanted & ~side) if half.any()]

    def grow(task: tuple[NDArray[np.bool_], np.random.Generator]) -> Tree:
        half, stream = task
        return grow_tree(fused, half, min(k, int(half.sum())), stream)

    return in_threads(grow, list(zip(halves, rng.spawn(len(halves)), strict=True)), threads)


def reliability(topics: Labels, support: NDArray[np.floating], refits: list[Labels]) -> tuple[Shares, Shares]:
    """Each topic's stability, and each unit's confidence. A refit has -1 for the units that it did not see.

    Stability is the mean Jaccard overlap of a topic with the most similar one of each refit.
    Confidence is a unit's `support`, the share of its links that are in its topic, times how often units
    with as much, in topics that hold together as well, stay with the largest part of their topic in a refit.
    """
    count = int(topics.max()) + 1
    overlaps, tried = np.zeros(count), np.zeros(count)
    stayed, seen = np.zeros(len(topics)), np.zeros(len(topics))
    for refit in refits:
        both = (topics >= 0) & (refit >= 0)
        table = (membership(topics[both], count).T @ membership(refit[both])).toarray()
        sizes = table.sum(axis=1)
        overlaps += (table / (sizes[:, None] + table.sum(axis=0) - table).clip(1)).max(axis=1)
        tried += sizes > 0
        stayed[both] += table.argmax(axis=1)[topics[both]] == refit[both]
        seen += both
    placed = topics >= 0
    holding = np.bincount(topics[placed], stayed[placed]) / np.bincount(topics[placed], seen[placed]).clip(1)
    hints, levels = np.unique((support * holding[topics]).round(2), return_inverse=True)
    # One imagined trial that bears each hint out steadies those that few units have.
    weights = np.bincount(levels, seen) + 1
    chances = isotonic_regression((np.bincount(levels, stayed) + hints) / weights, weights=weights).x
    confidence = chances[levels] * support
    return (overlaps / tried.clip(1)).astype(np.float32), confidence.astype(np.float32)
