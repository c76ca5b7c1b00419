"""What repairing topics needs: the parts of one, the posts that should follow a move, and new words."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from analysis.engine.corpus import Corpus
from analysis.engine.description import topic_words
from analysis.engine.features import features_of
from analysis.engine.naming import names_of
from analysis.engine.reduction import unit

_POSTS_READ, _FEWEST_A_GROUP, _MOST_A_GROUP, _BACKGROUND = 3000, 100, 1000, 1500
_MOST_ROWS = 50_000
_POSTS_FITTED, _STARTS, _PASSES = 3000, 8, 25
_CHUNK = 4096

Vectors = NDArray[np.float32]
Codes = NDArray[np.int8]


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


def cosines(codes: Codes, directions: Vectors) -> Vectors:
    """(posts, directions)"""
    return np.concatenate([points @ directions.T for _, points in _in_chunks(codes)])


def part_centres(codes: Codes, count: int) -> Vectors:
    """The directions of up to `count` parts of some posts, by spherical k-means with a fixed seed."""
    rng = np.random.default_rng(0)
    points = unit(codes[evenly(np.flatnonzero(codes.any(axis=1)), _POSTS_FITTED)])
    distinct = np.unique(points, axis=0)
    if len(distinct) <= count:
        return distinct
    tried = []
    for _ in range(_STARTS):
        centres, parts = rng.choice(distinct, count, replace=False), np.zeros(0, np.intp)
        for _ in range(_PASSES):
            if np.array_equal(parts, parts := (points @ centres.T).argmax(axis=1)):
                break
            centres = unit(_sums(points, parts, count))
        tried.append(centres)
    return max(tried, key=lambda centres: (points @ centres.T).max(axis=1).sum())


def leanings(moved: Codes, others: Codes, topics: NDArray[np.integer]) -> NDArray[np.float32]:
    """How much nearer each other post is to the moved ones than to its own topic: above 0, it should follow.

    A post that is far from both stays: its own topic counts as no further than it is for most posts.
    """
    groups = topics - topics.min()
    centres, target = _centres(others, groups), _centres(moved, np.zeros(len(moved), np.intp))[0]
    towards, own = np.empty((2, len(others)), np.float32)
    for rows, points in _in_chunks(others):
        towards[rows], own[rows] = points @ target, np.einsum("ij,ij->i", points, centres[groups[rows]])
    return towards - np.maximum(own, np.quantile(own, 0.25))


def _centres(codes: Codes, groups: NDArray[np.integer]) -> Vectors:
    """Each group's mean direction."""
    count = int(groups.max()) + 1
    return unit(np.asarray(sum(_sums(points, groups[rows], count) for rows, points in _in_chunks(codes))))


def _sums(points: Vectors, groups: NDArray[np.integer], count: int) -> Vectors:
    members = np.ones(len(groups), np.float32), groups, np.arange(len(groups) + 1)
    return np.asarray(sparse.csc_array(members, shape=(count, len(groups))) @ points)


def _in_chunks(codes: Codes) -> Iterator[tuple[slice, Vectors]]:
    """As unit vectors, which take four times the room."""
    for start in range(0, len(codes), _CHUNK):
        yield (rows := slice(start, start + _CHUNK)), unit(codes[rows])
