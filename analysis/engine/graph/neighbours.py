"""Each post's nearest in content, in time that grows in proportion to the posts."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numba import njit
from numpy.typing import NDArray

from analysis.engine.graph.communities import membership
from analysis.engine.graph.content import TERM_SHARE, Content, Vectors, spans, to_unit_length
from analysis.engine.threads import in_threads

_EXACT_UP_TO = 9000
_CELL_SIZE = 300
_CELLS_A_POST = 8
_SAMPLE_A_CELL = 40
_CELLS_TRIED, _CELLS_A_LANDMARK = 1200, 12
_PRODUCT_CELLS = 2_000_000

Rows = NDArray[np.int32]


@dataclass(frozen=True)
class Neighbours:
    """(n_posts, count) arrays, nearest first. Where neighbours run out, both hold 0."""

    rows: Rows
    similarity: NDArray[np.float32]


def nearest(
    content: Content,
    count: int,
    rng: np.random.Generator,
    *,
    apart: Rows | None = None,
    askers: Rows | None = None,
    among: Rows | None = None,
    threads: int | None = None,
    report: Callable[[float], None] = lambda done: None,
) -> Neighbours:
    """The most similar other posts: exactly for small corpora, and among those of nearby cells for large.

    Posts that share a number in `apart` are never neighbours. With `askers`, only those rows get any, and
    with `among`, only those rows can be one.
    """
    everyone = np.arange(len(content), dtype=np.int32)
    kin = everyone if apart is None else apart
    asking = everyone if askers is None else askers
    offered = everyone if among is None else among
    found = Neighbours(np.zeros((len(content), count), np.int32), np.zeros((len(content), count), np.float32))

    def search(block: tuple[Rows, Rows]) -> None:
        rows, candidates = block
        vectors = content.vectors[candidates] * np.float32(1 - TERM_SHARE)
        index = content.terms[candidates].tocsc() * np.float32(TERM_SHARE)
        for span in spans(len(rows), _PRODUCT_CELLS // (len(candidates) + 1) + 1):
            some = rows[span]
            scores, terms = content.vectors[some] @ vectors.T, content.terms[some]
            _add_product(
                scores, terms.indptr, terms.indices, terms.data, index.indptr, index.indices, index.data
            )
            _keep_best(scores, some, candidates, kin, found.rows, found.similarity)

    if len(offered) <= _EXACT_UP_TO or len(offered) * len(asking) <= _EXACT_UP_TO**2:
        blocks = [(asking[span], offered) for span in spans(len(asking), 1000)]
    else:
        blocks = _cells(content.vectors, asking, offered, rng, threads)
    in_threads(search, blocks, threads, report)
    return found


def closest_centres(vectors: Vectors, centres: Vectors, count: int, threads: int | None = None) -> Rows:
    """(n_vectors, count) the centres with the largest dot products, largest first."""
    found = np.zeros((len(vectors), count), np.int32)

    def search(span: slice) -> None:
        found[span] = _largest(vectors[span] @ centres.T, count)

    in_threads(search, spans(len(vectors), 1000), threads)
    return found


def _cells(
    vectors: Vectors, asking: Rows, offered: Rows, rng: np.random.Generator, threads: int | None
) -> list[tuple[Rows, Rows]]:
    """Cut the space by k-means. The posts of a cell search those that count it among their closest."""
    n_cells = len(offered) // _CELL_SIZE
    sample = vectors[rng.choice(offered, n_cells * _SAMPLE_A_CELL, replace=False)]
    centres = sample[:n_cells]
    for _ in range(4):
        homes = _closest_cells(sample, centres, 1, threads)[:, 0]
        centres = to_unit_length(membership(homes, n_cells).T @ sample)
    closest = _closest_cells(vectors, centres, _CELLS_A_POST, threads)
    worded = np.asarray(vectors.any(axis=1))
    asking, offered = asking[worded[asking]], offered[worded[offered]]
    askers = _by_cell(asking, closest[asking, 0], n_cells)
    candidates = _by_cell(np.repeat(offered, _CELLS_A_POST), closest[offered].ravel(), n_cells)
    return [block for block in zip(askers, candidates, strict=True) if len(block[0])]


def _closest_cells(vectors: Vectors, centres: Vectors, count: int, threads: int | None) -> Rows:
    """Trying every centre would grow as the square of the posts, so many try those near their landmark."""
    if len(centres) <= 1.5 * _CELLS_TRIED:
        return closest_centres(vectors, centres, count, threads)
    landmarks, found = centres[::_CELLS_A_LANDMARK], np.zeros((len(vectors), count), np.int32)

    def search(rows: Rows) -> None:
        tried = np.argsort(-(centres @ vectors[rows[:1000]].sum(axis=0)), kind="stable")[:_CELLS_TRIED]
        near = centres[tried]
        for span in spans(len(rows), 1000):
            found[rows[span]] = tried[_largest(vectors[rows[span]] @ near.T, count)]

    homes = closest_centres(vectors, landmarks, 1, threads)[:, 0]
    in_threads(search, _by_cell(np.arange(len(vectors), dtype=np.int32), homes, len(landmarks)), threads)
    return found


def _largest(scores: Vectors, count: int) -> Rows:
    columns = np.empty((len(scores), count), np.int32)
    for rank in range(count):
        columns[:, rank] = best = scores.argmax(axis=1)
        scores[np.arange(len(scores)), best] = -np.inf
    return columns


def _by_cell(rows: Rows, cells: Rows, n_cells: int) -> list[Rows]:
    return np.split(
        rows[np.argsort(cells, kind="stable")], np.bincount(cells, minlength=n_cells).cumsum()[:-1]
    )


@njit(cache=True, nogil=True)
def _add_product(
    scores: NDArray,
    ends: NDArray,
    terms: NDArray,
    weights: NDArray,
    term_ends: NDArray,
    holders: NDArray,
    held: NDArray,
) -> None:
    for row in range(len(scores)):
        for entry in range(ends[row], ends[row + 1]):
            for match in range(term_ends[terms[entry]], term_ends[terms[entry] + 1]):
                scores[row, holders[match]] += weights[entry] * held[match]


@njit(cache=True, nogil=True)
def _keep_best(
    scores: NDArray, askers: Rows, candidates: Rows, kin: Rows, rows: Rows, similarity: NDArray
) -> None:
    """Keep each asker's highest positive scores, in falling order."""
    last = rows.shape[1] - 1
    for row, asker in enumerate(askers):
        best, best_rows, own, floor = similarity[asker], rows[asker], scores[row], np.float32(0)
        for column in range(len(own)):
            if own[column] > floor and kin[candidates[column]] != kin[asker]:
                score, place = own[column], last
                while place and best[place - 1] < score:
                    best[place], best_rows[place] = best[place - 1], best_rows[place - 1]
                    place -= 1
                best[place], best_rows[place] = score, candidates[column]
                floor = best[last]


@njit(cache=True, nogil=True)
def clarity(rows: Rows, similarity: NDArray) -> NDArray[np.float32]:
    """The share of each post's near neighbours that its very nearest have too: high inside a sharp topic."""
    n_posts, width = len(rows), (rows.shape[1] + 1) // 2
    shares, marks = np.zeros(n_posts, np.float32), np.full(n_posts, -1, np.int32)
    for post in range(n_posts):
        if similarity[post, 0] > 0:
            marks[post] = post
            for other in rows[post, :width]:
                marks[other] = post
            shared = asked = 0
            for rank in range(0, (2 * width + 2) // 3, 2):
                for third in rows[rows[post, rank], :width]:
                    shared += marks[third] == post
                asked += width
            shares[post] = shared / asked
    return shares


@njit(cache=True, nogil=True)
def cosines(vectors: NDArray, first: NDArray, second: NDArray) -> NDArray[np.float32]:
    """The dot products of pairs of rows, with no copy of the rows."""
    products = np.zeros(len(first), np.float32)
    for pair in range(len(first)):
        total = np.float32(0)
        for axis in range(vectors.shape[1]):
            total += np.float32(vectors[first[pair], axis]) * np.float32(vectors[second[pair], axis])
        products[pair] = total
    return products
