"""Fuse content, conversation, people and time into one weighted graph."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from analysis.engine.graph.circles import Circles, circles_of
from analysis.engine.graph.communities import membership
from analysis.engine.graph.content import Content, Vectors
from analysis.engine.graph.neighbours import Neighbours, clarity, nearest
from analysis.engine.graph.strays import are_strays, closeness_of, in_company
from analysis.engine.graph.timing import Timing, learn_timing, nearest_in_time, periods_of
from topicsite.progress import Progress

KINDS = ("content", "conversation", "people", "time")
THREAD_WEIGHT = 3
"""What a unit's links to a trusted thread weigh together, where those by content weigh 1."""

_PEOPLE_WEIGHT = 0.3
_THREAD_HALF_TRUST = 0.04
_PEOPLE_HALF_TRUST = 0.2
_LARGE_THREAD = 0.1
_TIME_POWER = 4
_CLEAR = 0.7
_LEAST_DOUBT = 0.2
_MOST_NEIGHBOURS = 40


@dataclass
class Evidence:
    """What is known of each unit. A kind that is switched off is None."""

    content: Content | None
    threads: NDArray[np.int32] | None = None
    people: sparse.csr_array | None = None
    times: NDArray[np.float64] | None = None
    copies: NDArray[np.intp] | None = None


@dataclass(frozen=True)
class Fused:
    """All the evidence, weighed.

    Attributes
    ----------
    graph : (n_units, n_units) symmetric.
    vectors : each unit's meaning in its context, or None without content. Shared by `among`, not copied.
    rows : (n_units,) each unit's row in `vectors`, ascending.
    periods : (n_units,) a number from 0 for each span of time, or -1.
    voices : (n_units,) a number that the units of a trusted thread share.
    strays : (n_units,) whether each is like no others, and has no trusted thread or person to place it.
    sizes : (n_units,) 1, but for a flood: a stray with so many copies that it is a topic by itself.
    shares, trust : each kind's share of the graph's weight, and the trust that it earned, from 0 to 1.
    """

    graph: sparse.csr_array
    vectors: Vectors | None
    rows: NDArray[np.intp]
    periods: NDArray[np.intp]
    voices: NDArray[np.int32]
    strays: NDArray[np.bool_]
    sizes: NDArray[np.intp]
    shares: dict[str, float]
    trust: dict[str, float]

    def among(self, kept: NDArray[np.bool_]) -> "Fused":
        if kept.all():
            return self
        columns = self.rows[kept], self.periods[kept], self.voices[kept], self.strays[kept], self.sizes[kept]
        return Fused(self.graph[kept][:, kept], self.vectors, *columns, self.shares, self.trust)

    def totals(self, groups: NDArray[np.int32]) -> Vectors:
        """(n_groups, width) the sum of each group's vectors. The width is 0 without content."""
        if self.vectors is None:
            return np.zeros((groups.max() + 1, 0), np.float32)
        labels = np.full(len(self.vectors), -1, np.int32)
        labels[self.rows] = groups
        return membership(labels).T @ self.vectors


def fuse(
    evidence: Evidence, n_units: int, rng: np.random.Generator, threads: int | None, progress: Progress
) -> Fused:
    """Weigh the evidence, which gives up its content. Vectors take on their threads' context, in place."""
    # Each kind draws from its own stream, so one that is absent acts just as one that is switched off.
    streams = dict(zip(KINDS, rng.spawn(len(KINDS)), strict=True))
    vectors = None if evidence.content is None else evidence.content.vectors
    times = np.full(n_units, np.nan) if evidence.times is None else evidence.times
    links: dict[str, sparse.csr_array] = {}
    trust = dict.fromkeys(KINDS, 0.0) | {"time": float(not np.isnan(times).all())}
    apart = np.arange(n_units, dtype=np.int32)
    is_placed = np.zeros(n_units, bool)
    if evidence.threads is not None:
        talks = read_in_threads(vectors, evidence.threads, streams["conversation"])
        links["conversation"], trust["conversation"] = (
            talks.links * np.float32(THREAD_WEIGHT),
            talks.mean_trust,
        )
        apart = tied(evidence.threads, talks)
        is_placed |= talks.holds
    if evidence.people is not None:
        # Replies say little by themselves, so where threads hold the posts, people count for as much more.
        reach = 1 + (float(links["conversation"].sum()) / n_units if "conversation" in links else 0)
        people = circles_of(
            evidence.people, vectors, _PEOPLE_HALF_TRUST / reach, streams["people"], evidence.threads
        )
        links["people"], trust["people"] = (
            people.links * np.float32(_PEOPLE_WEIGHT * reach),
            people.mean_trust,
        )
        is_placed |= people.holds

    lacks_content, moved_by_time, strays = np.ones(n_units, bool), 0.0, np.zeros(n_units, bool)
    if evidence.content is not None:
        neighbours = nearest(
            evidence.content,
            _neighbour_count(n_units),
            streams["content"],
            apart=apart,
            threads=threads,
            report=lambda done: progress("Finding similar posts", done),
        )
        closeness = closeness_of(evidence.content.embeddings, neighbours)
        evidence.content = None  # Its embeddings and terms take as much room as the graph will.
        strays = are_strays(in_company(closeness, neighbours), closeness) & ~is_placed
        # A neighbour weighs its lead over the last, so a tight little topic keeps its weight inside.
        weights = _to_sum_1(neighbours.similarity - np.float32(0.999) * neighbours.similarity[:, -1:])
        lacks_content, trust["content"] = weights[:, 0] == 0, 1.0
        # Where content leaves no doubt, time would only cut a topic into episodes, and people blur it.
        doubt = (2 - 2 * clarity(neighbours.rows, neighbours.similarity) / _CLEAR).clip(0, 1)
        timing = learn_timing(times, neighbours, apart, streams["time"])
        trust["time"] = timing.trust if timing else 0.0
        if timing and timing.trust:
            moved_by_time = _shift_by_time(weights, doubt, timing, neighbours)
        if "people" in links:
            links["people"] = _tempered(links["people"], doubt, timing)
        links["content"] = _as_graph(neighbours.rows, weights)
        del neighbours, weights
    if trust["time"]:
        links["time"] = nearest_in_time(times, lacks_content, streams["time"]) * np.float32(trust["time"])

    totals = {kind: float(links[kind].data.sum(dtype=np.float64)) if kind in links else 0.0 for kind in KINDS}
    totals["content"] = max(totals["content"] - moved_by_time, 0)
    totals["time"] += moved_by_time
    whole = sum(totals.values()) or 1.0
    graph = sparse.csr_array((n_units, n_units), dtype=np.float32)
    for kind in reversed(KINDS):
        if kind in links and links[kind].data.any():
            graph = graph + links.pop(kind)
    shares = {kind: total / whole for kind, total in totals.items()}
    copies = np.ones(n_units, np.intp) if evidence.copies is None else evidence.copies
    floods = strays & (copies > np.sqrt(copies.sum()))
    if floods.any():
        others = sparse.diags_array(~floods, dtype=np.float32)
        graph = (others @ graph @ others + sparse.diags_array(floods, dtype=np.float32)).tocsr()
    sizes = np.where(floods, copies, 1)
    columns = np.arange(n_units), periods_of(times), apart, strays & ~floods, sizes
    return Fused(graph + graph.T, vectors, *columns, shares, trust)


def read_in_threads(vectors: Vectors | None, threads: NDArray[np.int32], rng: np.random.Generator) -> Circles:
    """Weigh the threads, and move each unit's vector, in place, towards what the rest of its thread says."""
    talks = circles_of(membership(threads), vectors, _THREAD_HALF_TRUST, rng)
    if vectors is not None and talks.links.nnz:
        talks.add_context(vectors)
    return talks


def tied(threads: NDArray[np.int32], talks: Circles) -> NDArray[np.int32]:
    """A number shared by the units of a trusted thread, which look beyond it for their neighbours.

    A thread so large that it may hold whole topics does not count.
    """
    is_small = np.bincount(threads)[threads] <= _LARGE_THREAD * len(threads)
    is_tied = is_small & talks.holds
    return np.where(is_tied, len(threads) + threads, np.arange(len(threads), dtype=np.int32))


def _neighbour_count(n_units: int) -> int:
    return 1 + min(_MOST_NEIGHBOURS, round(n_units**0.5) + 2)


def _tempered(links: sparse.csr_array, doubt: NDArray[np.float32], timing: Timing | None) -> sparse.csr_array:
    """Links by people, less those of posts that need none, and those that time speaks against."""
    first, second = links.tocoo().coords
    links.data *= doubt[first] * doubt[second]
    if timing:
        links.data *= np.exp(_TIME_POWER * timing.trust * timing.log_lift(second, first).clip(None, 0))
    return links


def _shift_by_time(
    weights: NDArray[np.float32], doubt: NDArray[np.float32], timing: Timing, neighbours: Neighbours
) -> float:
    """Move weight, in place, to the neighbours that time favours. Returns the weight moved."""
    shifted = timing.log_lift(neighbours.rows)
    shifted *= (_TIME_POWER * timing.trust * np.maximum(doubt, _LEAST_DOUBT))[:, None]
    np.exp(shifted, out=shifted)
    shifted *= weights
    weights -= _to_sum_1(shifted)
    moved = float(np.abs(weights, out=weights).sum(dtype=np.float64)) / 2
    weights[:] = shifted
    return moved


def _to_sum_1(weights: NDArray[np.float32]) -> NDArray[np.float32]:
    weights /= np.maximum(weights.sum(axis=1, keepdims=True), 1e-30)
    return weights


def _as_graph(rows: NDArray[np.int32], weights: NDArray[np.float32]) -> sparse.csr_array:
    """The links that carry some weight: one under a tenth of an even share is not worth its memory."""
    kept = weights > 0.1 / weights.shape[1]
    ends = np.concatenate([[0], kept.sum(axis=1).cumsum()]).astype(np.int32)
    return sparse.csr_array((weights[kept], rows[kept], ends), shape=(len(rows), len(rows)))
