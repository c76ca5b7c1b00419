"""Fuse content, conversation, people and time into one weighted graph."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from analysis.engine.graph.circles import circles_of
from analysis.engine.graph.communities import membership
from analysis.engine.graph.content import Content, Vectors, to_unit_length
from analysis.engine.graph.neighbours import Neighbours, clarity, nearest
from analysis.engine.graph.timing import learn_timing, nearest_in_time, periods_of
from topicsite.progress import Progress

KINDS = ("content", "conversation", "people", "time")

_MOST_NEIGHBOURS = 60
THREAD_WEIGHT = 1.5
_THREAD_HALF_TRUST = 0.04
_PEOPLE_WEIGHT = 0.3
_PEOPLE_HALF_TRUST = 0.2
_TIME_POWER = 4
_CLEAR, _VAGUE = 0.7, 0.35
_LARGE_THREAD = 0.1
_LEAST_DOUBT = 0.1
_PEOPLE_CONTEXT = False


@dataclass(frozen=True)
class Evidence:
    """What is known of each unit. A kind that is switched off is None."""

    content: Content | None
    threads: NDArray[np.int32] | None
    people: sparse.csr_array | None
    times: NDArray[np.float64] | None


@dataclass(frozen=True)
class Fused:
    """All the evidence, weighed.

    Attributes
    ----------
    graph : (n_units, n_units) symmetric.
    vectors : (n_units, width) each unit's meaning in its context, or None without content.
    periods : (n_units,) a number from 0 for each span of time, or -1.
    shares, trust : each kind's share of the graph's weight, and the trust that it earned, from 0 to 1.
    """

    graph: sparse.csr_array
    vectors: Vectors | None
    periods: NDArray[np.intp]
    shares: dict[str, float]
    trust: dict[str, float]

    def among(self, kept: NDArray[np.bool_]) -> "Fused":
        vectors = None if self.vectors is None else self.vectors[kept]
        return replace(self, graph=self.graph[kept][:, kept], vectors=vectors, periods=self.periods[kept])


def fuse(
    evidence: Evidence, n_units: int, rng: np.random.Generator, threads: int | None, progress: Progress
) -> Fused:
    """Weigh the evidence. The content's vectors take on their context, in place."""
    # Each kind draws from its own stream, so one that is absent acts just as one that is switched off.
    streams = dict(zip(KINDS, rng.spawn(len(KINDS)), strict=True))
    links: dict[str, sparse.csr_array] = {}
    trust = dict.fromkeys(KINDS, 0.0)
    apart = _link_circles(evidence, n_units, streams, links, trust)
    lacks_content, moved = np.ones(n_units, bool), 0.0
    trust["time"] = float(evidence.times is not None and not np.isnan(evidence.times).all())
    if evidence.content is not None:
        count = min(_MOST_NEIGHBOURS, round(n_units**0.5) + 2)
        neighbours = nearest(
            evidence.content,
            count + 1,
            streams["content"],
            apart=apart,
            threads=threads,
            report=lambda done: progress("Finding similar posts", done),
        )
        weights = _by_content(neighbours)
        lacks_content, trust["content"] = weights[:, 0] == 0, 1.0
        if evidence.times is not None:
            trust["time"], moved = _shift_by_time(weights, evidence.times, neighbours, apart, streams["time"])
        links["content"] = _as_graph(neighbours.rows, weights)
        del neighbours, weights
    if evidence.times is not None and trust["time"]:
        links["time"] = nearest_in_time(evidence.times, lacks_content, streams["time"]) * np.float32(
            trust["time"]
        )

    totals = {kind: float(links[kind].data.sum(dtype=np.float64)) if kind in links else 0.0 for kind in KINDS}
    totals["content"] -= moved
    totals["time"] += moved
    graph = sparse.csr_array((n_units, n_units), dtype=np.float32)
    for kind in reversed(KINDS):
        if kind in links:
            graph = graph + links.pop(kind)
    whole = sum(totals.values()) or 1.0
    vectors = None if evidence.content is None else evidence.content.vectors
    periods = periods_of(np.full(n_units, np.nan) if evidence.times is None else evidence.times)
    return Fused(graph + graph.T, vectors, periods, {kind: totals[kind] / whole for kind in KINDS}, trust)


def _link_circles(
    evidence: Evidence,
    n_units: int,
    streams: dict[str, np.random.Generator],
    links: dict[str, sparse.csr_array],
    trust: dict[str, float],
) -> NDArray[np.int32]:
    """Enter the links and trust of threads and people. Returns a number shared by units that are tied already."""
    vectors = None if evidence.content is None else evidence.content.vectors
    apart = np.arange(n_units, dtype=np.int32)
    found = {}
    if evidence.threads is not None:
        members = membership(evidence.threads)
        found["conversation"] = circles_of(members, vectors, _THREAD_HALF_TRUST, streams["conversation"])
        # A post looks beyond its thread for neighbours, unless the thread may hold whole topics.
        is_small = np.bincount(evidence.threads)[evidence.threads] <= _LARGE_THREAD * n_units
        is_tied = is_small & (found["conversation"].links.sum(axis=1) > 0.5)
        apart = np.where(is_tied, n_units + evidence.threads, apart)
    if evidence.people is not None:
        found["people"] = circles_of(
            evidence.people, vectors, _PEOPLE_HALF_TRUST, streams["people"], evidence.threads
        )
    found = {kind: circles for kind, circles in found.items() if circles.links.nnz}
    for kind, circles in found.items():
        own_trust = circles.links.sum(axis=1)[np.diff(circles.links.indptr) > 0]
        trust[kind] = float(own_trust.mean())
        links[kind] = circles.links * np.float32(_PEOPLE_WEIGHT if kind == "people" else THREAD_WEIGHT)
    if vectors is not None and found:
        alone = vectors.copy()
        for kind, circles in found.items():
            if _PEOPLE_CONTEXT or kind != "people":
                circles.context_into(vectors, alone)
        to_unit_length(vectors)
    return apart


def _by_content(neighbours: Neighbours) -> NDArray[np.float32]:
    """Weigh each neighbour by its lead over the last, so a tight little topic keeps its weight inside."""
    weights = neighbours.similarity - np.float32(0.999) * neighbours.similarity[:, -1:]
    return _to_sum_1(weights)


def _shift_by_time(
    weights: NDArray[np.float32],
    times: NDArray[np.float64],
    neighbours: Neighbours,
    apart: NDArray[np.int32],
    rng: np.random.Generator,
) -> tuple[float, float]:
    """Move weight, in place, to the neighbours that time favours. Returns its trust and the weight moved."""
    timing = learn_timing(times, neighbours, apart, rng)
    if timing is None:
        return 0.0, 0.0
    # Where content leaves no doubt, time would only cut a long-running topic into its episodes.
    doubt = ((_CLEAR - clarity(neighbours.rows, neighbours.similarity)) / (_CLEAR - _VAGUE)).clip(
        _LEAST_DOUBT, 1
    )
    shifted = timing.log_lift(neighbours.rows)
    shifted *= (_TIME_POWER * timing.trust * doubt)[:, None]
    np.exp(shifted, out=shifted)
    shifted *= weights
    weights -= _to_sum_1(shifted)
    moved = float(np.abs(weights, out=weights).sum(dtype=np.float64)) / 2
    weights[:] = shifted
    return timing.trust, moved


def _to_sum_1(weights: NDArray[np.float32]) -> NDArray[np.float32]:
    weights /= np.maximum(weights.sum(axis=1, keepdims=True), 1e-30)
    return weights


def _as_graph(rows: NDArray[np.int32], weights: NDArray[np.float32]) -> sparse.csr_array:
    """The links that carry some weight: the faintest tenth of an even share is not worth its memory."""
    kept = weights > 0.1 / weights.shape[1]
    ends = np.concatenate([[0], kept.sum(axis=1).cumsum()]).astype(np.int32)
    return sparse.csr_array((weights[kept], rows[kept], ends), shape=(len(rows), len(rows)))
