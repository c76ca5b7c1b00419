"""What lies around a post, which needs no label: its thread, and the posts that are like it."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from analysis.engine.classifiers.base import Reading, unit
from analysis.engine.graph.communities import membership
from analysis.engine.graph.content import Content, Vectors, spans
from analysis.engine.graph.evidence import Evidence, fuse
from analysis.engine.graph.self_training import spread
from topicsite.progress import silent

MOST_POSTS = 20_000
"""More unlabelled posts than this teach little more, so a sample stands for them."""
_CONTEXT_GAIN, _PRIOR_POSTS = 3, 30
_LEAST_LIKENESS = 0.02

Rows = NDArray[np.intp]


class Threads:
    """The centred vectors of a reading's posts, alone and with their threads'. Copies count once."""

    def __init__(self, reading: Reading, centre: Vectors) -> None:
        self.reading, self.centre = reading, centre
        distinct, text_of = np.unique(reading.copies, return_index=True, return_inverse=True)[1:]
        groups = np.unique(reading.groups[distinct], return_inverse=True)[1]
        # Posts with no mate share a last, empty thread.
        has_mate = np.bincount(groups)[groups] > 1
        numbers = np.unique(groups[has_mate], return_inverse=True)[1]
        self.sizes = np.append(np.bincount(numbers), 1)
        self.totals = np.zeros((len(self.sizes), len(centre)), np.float32)
        for span in spans(len(numbers), MOST_POSTS):
            members = membership(numbers[span], len(self.sizes))
            self.totals += members.T @ self.alone(distinct[has_mate][span])
        threads = np.full(len(distinct), len(self.sizes) - 1)
        threads[has_mate] = numbers
        self.of_post = threads[text_of]

    def alone(self, rows: Rows) -> Vectors:
        # A model stored before word vectors stood beside the embedding has a shorter centre.
        return unit(unit(self.reading.vectors[rows, : len(self.centre)]) - self.centre)

    def likeness(self) -> float:
        """The mean cosine of a post with its thread's others, or 0 if that is next to nothing."""
        totals, sizes = self.totals[:-1].astype(np.float64), self.sizes[:-1]
        found = (((totals**2).sum(axis=1) - sizes) / (sizes - 1)).sum() / (sizes.sum() + _PRIOR_POSTS)
        return float(found) if found >= _LEAST_LIKENESS else 0.0

    def in_context(self, rows: Rows, likeness: float) -> Vectors:
        """Each post moved towards its mates, as far as the best linear predictor would trust their mean."""
        own, threads = self.alone(rows), self.of_post[rows]
        mates = self.sizes[threads] - 1
        pull = (_CONTEXT_GAIN * likeness * (mates > 0) / (1 + (mates - 1).clip(0) * likeness)).astype("f4")
        return unit(own + pull[:, None] * (self.totals[threads] - own))


@dataclass(frozen=True, eq=False)
class Pool:
    """Distinct texts, linked as Fusion links them by content and conversation.

    Attributes
    ----------
    rows : a post for each text, in the order of `Reading.copies`.
    around : (n_texts, n_dimensions) the mean vector of the posts that a few links lead to.
    """

    rows: Rows
    graph: sparse.csr_array
    around: Vectors

    @classmethod
    def of(cls, reading: Reading, wanted: Rows, threads: int | None) -> "Pool":
        """All of a reading's texts, or the `wanted` posts' with a sample. The reading keeps the last one."""
        texts, rows = np.unique(reading.copies, return_index=True)
        if len(rows) > MOST_POSTS:
            is_drawn = np.random.default_rng(0).permutation(len(rows)) < MOST_POSTS
            rows = rows[is_drawn | np.isin(texts, reading.copies[wanted])]
        if (known := reading.memo.get("pool")) and np.array_equal(known.rows, rows):
            return known
        content = Content.of(reading.vectors[rows], reading.bag.counts[rows].astype(np.float32))
        _, first, groups = np.unique(reading.groups[rows], return_index=True, return_inverse=True)
        talks = np.argsort(np.argsort(first)).astype(np.int32)[groups]
        graph = fuse(Evidence(content, talks), len(rows), np.random.default_rng(0), threads, silent).graph
        reading.memo["pool"] = pool = cls(rows, graph, unit(spread(content.vectors, graph)))
        return pool

    def places(self, reading: Reading, rows: Rows) -> Rows:
        """Where some wanted posts' texts are in it."""
        return np.searchsorted(reading.copies[self.rows], reading.copies[rows])
