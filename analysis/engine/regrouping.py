"""What repairing topics needs: the parts of one, the posts that should follow a move, and new words."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from analysis.engine.corpus import Corpus
from analysis.engine.description import topic_words
from analysis.engine.features import features_of
from analysis.engine.naming import names_of

_POSTS_READ, _FEWEST_A_GROUP, _MOST_A_GROUP, _BACKGROUND = 3000, 100, 1000, 1500
_MOST_ROWS = 50_000
_POSTS_FITTED, _STARTS, _PASSES = 3000, 8, 25

Vectors = NDArray[np.float32]


class Description(NamedTuple):
    terms: list[tuple[str, float]]
    phrases: list[str]


def evenly(rows: NDArray[np.intp], most: int) -> NDArray[np.intp]:
    return rows[np.linspace(0, len(rows) - 1, min(most, len(rows))).astype(np.intp)]


def to_describe(groups: NDArray[np.integer]) -> tuple[NDArray[np.intp], NDArray[np.float64]]:
    """The rows to read, and how many posts each stands for. Groups count from 0; -1 is every other post."""
    count = int(groups.max()) + 1
    most = int(np.clip(_POSTS_READ // count, _FEWEST_A_GROUP, _MOST_A_GROUP))
    rows = np.concatenate(
        [evenly(np.flatnonzero(groups == n), most if n >= 0 else _BACKGROUND) for n in range(-1, count)]
    )
    read = groups[rows] + 1
    return rows, np.bincount(groups + 1)[read] / np.bincount(read)[read]


def descriptions(
    corpus: Corpus,
    groups: NDArray[np.integer],
    weights: NDArray[np.float64],
    language: str = "auto",
    exclude: Sequence[str] = (),
) -> list[Description]:
    """Each group's terms and phrases, found as a fit finds them, from the rows that `to_describe` chose."""
    features = features_of(corpus, language, exclude, keep_common=True, quick=True)
    times = np.ceil(weights * min(1, _MOST_ROWS / weights.sum())).astype(np.intp)
    rows = np.repeat(np.arange(len(corpus)), times)
    terms = topic_words(replace(features, counts=features.counts[rows]), groups[rows] + 1)[1:]
    names, _ = names_of(corpus, groups, (), features.left_out, weights)
    return [
        Description(own, name.split(", ") if name else []) for own, name in zip(terms, names, strict=True)
    ]


def centres_of(vectors: Vectors, groups: NDArray[np.integer], count: int) -> Vectors:
    """(count, dimensions) each group's mean direction."""
    members = sparse.csr_array(
        (np.ones(len(groups), np.float32), (groups, np.arange(len(groups)))), shape=(count, len(groups))
    )
    sums = members @ vectors
    return sums / np.maximum(np.linalg.norm(sums, axis=1, keepdims=True), np.float32(1e-20))


def part_centres(vectors: Vectors, count: int) -> Vectors:
    """The directions of up to `count` parts of some unit vectors, by spherical k-means with a fixed seed."""
    rng = np.random.default_rng(0)
    points = vectors[evenly(np.flatnonzero(vectors.any(axis=1)), _POSTS_FITTED)]
    distinct = np.unique(points, axis=0)
    if len(distinct) <= count:
        return distinct
    tried = []
    for _ in range(_STARTS):
        centres, parts = rng.choice(distinct, count, replace=False), np.zeros(0, np.intp)
        for _ in range(_PASSES):
            if np.array_equal(parts, parts := (points @ centres.T).argmax(axis=1)):
                break
            centres = centres_of(points, parts, count)
        tried.append(centres)
    return max(tried, key=lambda centres: (points @ centres.T).max(axis=1).sum())


def leanings(moved: Vectors, others: Vectors, topics: NDArray[np.integer]) -> NDArray[np.float32]:
    """How much nearer each other post is to the moved ones than to its own topic: above 0, it should follow.

    A post that is far from both stays: its own topic counts as no further than it is for most posts.
    """
    _, groups = np.unique(topics, return_inverse=True)
    own = np.einsum("ij,ij->i", others, centres_of(others, groups, groups.max() + 1)[groups])
    towards = others @ centres_of(moved, np.zeros(len(moved), np.intp), 1)[0]
    return towards - np.maximum(own, np.quantile(own, 0.25))
