"""Places posts on a plane, each near those that it is most like. docs/map.md has the method."""

import numpy as np
from numba import njit
from numpy.typing import NDArray
from scipy import sparse

from analysis.engine.encoders.embedding import Vectors
from analysis.engine.graph.communities import membership
from analysis.engine.graph.content import Content, spans
from analysis.engine.graph.neighbours import closest_centres, nearest
from analysis.engine.reduction import unit
from topicsite.progress import Progress, silent

SIDE = 65535
"""Coordinates run from 0 to this, on the wider axis."""
_ANCHORS = 16_000
_MOST_ASKED = 2000
_NEIGHBOURS = 12
_ABROAD = 3
_TOPIC_PULL = 0.65
_THEME_PULL = 0.35
_STEPS_A_POST = 500
_PUSHES = 6
_GRAVITY = 0.003

Numbers = NDArray[np.integer]
Points = NDArray[np.float32]


def lay_out(
    codes: NDArray[np.int8],
    topics: Numbers,
    themes: Numbers,
    threads: int | None = None,
    progress: Progress = silent,
) -> NDArray[np.uint16]:
    """(n_posts, 2) a point for each post, always the same for the same input.

    Each vector is first drawn towards the middle of its topic and its theme (-1 for none), since a method
    may have gone by more than words. A sample of the different posts is laid out, and the rest join those.
    """
    rng = np.random.default_rng(0)
    anchors = _different(codes, topics, rng)
    vectors = own = unit(codes[anchors])
    for groups, pull in ((topics[anchors], _TOPIC_PULL), (themes[anchors], _THEME_PULL)):
        middles = unit(membership(groups + 1).T @ own)
        middles[0] = 0
        vectors = vectors + np.float32(pull) * middles[groups + 1]
    vectors = unit(vectors)
    progress("Finding neighbours", 0.0)
    no_terms = sparse.csr_array((len(vectors), 1), dtype=np.float32)
    content = Content(vectors, no_terms, np.zeros((len(vectors), 0), np.int16))
    found = nearest(content, _NEIGHBOURS, rng, threads=threads)
    # A few links to the nearest posts of other topics make similar topics neighbours.
    abroad = nearest(content, _ABROAD, rng, apart=topics[anchors].astype(np.int32), threads=threads)
    links = [np.where(each.similarity > 0, each.rows, -1) for each in (found, abroad)]
    progress("Laying out the map", 0.3)
    placed = _start(vectors, rng)
    _settle(placed, *links)
    progress("Placing the other posts", 0.8)
    points = placed[_hosts(codes, topics, anchors, threads)] + rng.normal(0, 0.08, (len(codes), 2))
    points[anchors] = placed
    return _framed(points)


def _different(codes: NDArray[np.int8], topics: Numbers, rng: np.random.Generator) -> Numbers:
    """A sample with no copies, which would be only each other's neighbours, and with every topic."""
    order = rng.permutation(len(codes))
    drawn = np.concatenate([order[np.unique(topics[order], return_index=True)[1]], order[: 3 * _ANCHORS]])
    rows = np.hstack([codes[drawn], topics[drawn, None].astype(np.int32).view(np.int8)])
    firsts = np.unique(rows.view(f"V{rows.shape[1]}"), return_index=True)[1]
    return drawn[np.sort(firsts)[:_ANCHORS]]


def _start(vectors: Vectors, rng: np.random.Generator) -> Points:
    """The two main axes, which the layout keeps in the large."""
    centred = vectors - vectors.mean(axis=0)
    points = centred @ np.linalg.eigh(centred.T @ centred)[1][:, [-1, -2]]
    points *= 4 / max(points.std(), 1e-6)
    return (points + rng.normal(0, 0.01, points.shape)).astype(np.float32)


@njit(cache=True, nogil=True)
def _settle(points: Points, near: Numbers, abroad: Numbers) -> None:
    """UMAP's descent with a Cauchy kernel: a post draws in a neighbour, and moves off from random others."""
    state, n_posts = np.uint64(1), np.uint64(len(points))
    multiplier, half = np.uint64(6364136223846793005), np.uint64(32)
    for step in range(_STEPS_A_POST):
        rate = 1 - step / _STEPS_A_POST
        crossing = 0.05 + 0.2 * rate  # Topics find their neighbours early, and their shapes late.
        for post in range(len(points)):
            x, y = points[post, 0], points[post, 1]
            state = state * multiplier + np.uint64(1)
            chance = (state >> half) / 2**32
            if chance < crossing:
                other = abroad[post, int(chance / crossing * abroad.shape[1])]
            else:  # The nearest, most often.
                other = near[post, int(((1 - chance) / (1 - crossing)) ** 2 * (near.shape[1] - 1e-6))]
            if other >= 0:
                dx, dy = points[other, 0] - x, points[other, 1] - y
                pull = rate * min(2 / (1 + dx * dx + dy * dy), 0.5)
                points[other, 0] -= pull * dx
                points[other, 1] -= pull * dy
                x, y = x + pull * dx, y + pull * dy
            for _ in range(_PUSHES):
                state = state * multiplier + np.uint64(1)
                other = np.int32((state >> half) * n_posts >> half)
                dx, dy = x - points[other, 0], y - points[other, 1]
                square = dx * dx + dy * dy
                push = rate * 2 / ((0.1 + square) * (1 + square))
                x, y = x + push * dx, y + push * dy
            # Islands would drift apart, and screens are wider than tall.
            points[post, 0], points[post, 1] = x * (1 - _GRAVITY * rate), y * (1 - 2 * _GRAVITY * rate)


def _hosts(codes: NDArray[np.int8], topics: Numbers, anchors: Numbers, threads: int | None) -> Numbers:
    """For each post, the place among the anchors of the most similar one in its topic."""
    hosts, is_anchor = np.zeros(len(codes), np.intp), np.zeros(len(codes), bool)
    is_anchor[anchors] = True
    for topic in np.unique(topics[~is_anchor]):
        offered = np.flatnonzero(topics[anchors] == topic)[:_MOST_ASKED]
        rows, vectors = np.flatnonzero((topics == topic) & ~is_anchor), unit(codes[anchors[offered]])
        for span in spans(len(rows), 50_000):
            hosts[rows[span]] = offered[closest_centres(unit(codes[rows[span]]), vectors, 1, threads)[:, 0]]
    return hosts


def _framed(points: NDArray[np.floating]) -> NDArray[np.uint16]:
    """Turned to lie wider than tall."""
    points = points - points.mean(axis=0)
    points = points @ np.linalg.eigh(points.T @ points)[1][:, ::-1]
    points -= points.min(axis=0)
    return np.rint(points * SIDE / max(points.max(), 1e-6)).astype(np.uint16)
