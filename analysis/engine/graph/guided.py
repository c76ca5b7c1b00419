"""The guided topics of a Fusion run, and how far to trust them."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from analysis.engine.graph.communities import Labels, membership, votes_of
from analysis.engine.graph.evidence import Fused
from analysis.engine.graph.matching import Matches
from analysis.engine.graph.resampling import Shares, reliability
from analysis.engine.graph.self_training import scores_among, subjects_apart


@dataclass(frozen=True)
class Guided:
    """Each unit's guide, or -1, and its confidence; each guide's stability, or NaN if it has no post."""

    guides: Labels
    confidence: Shares
    stability: Shares

    def stored(self, units: NDArray[np.int32]) -> dict[str, NDArray[Any]]:
        return {
            "post_guides": self.guides.astype(np.int16)[units],
            "post_guide_confidence": self.confidence[units],
            "guide_stability": self.stability,
        }


def guided(
    matches: Matches, fused: Fused, placed: NDArray[np.bool_] | None, rng: np.random.Generator
) -> Guided:
    """All of the `placed` units go to a guide. With None, each guide takes its own subject only."""
    count = matches.scores.shape[1]

    def found(kept: NDArray[np.bool_]) -> Labels:
        """`count` stands for no guide, and -1 for a unit that was not kept."""
        labels = np.full(len(kept), -1, np.int32)
        if kept.any():
            some = fused.among(kept)
            assert some.vectors is not None
            evidence = matches.rows(kept), some.vectors if kept.all() else some.vectors[some.rows], some.graph
            chosen = subjects_apart(*evidence) if placed is None else scores_among(*evidence).argmax(axis=1)
            labels[kept] = np.where(chosen < 0, count, chosen)
        return labels

    everyone = np.ones(len(matches.scores), bool) if placed is None else placed
    labels, side = found(everyone), rng.permutation(len(everyone)) % 2 == 0
    support = (votes_of(fused.graph, labels) * membership(labels)).sum(axis=1)
    refits = [found(half) for half in (everyone & side, everyone & ~side) if half.any()]
    overlaps, confidence = reliability(labels, support, refits)
    guides, stability = np.where(labels == count, -1, labels), np.full(count, np.nan, np.float32)
    filled = np.unique(guides[guides >= 0])
    stability[filled] = overlaps[filled]
    return Guided(guides, confidence, stability)
