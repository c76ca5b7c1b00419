"""Evidence from circles of posts: those of one thread, or those that share a person.

A circle is trusted as far as its posts are alike in content, which needs no labels.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from analysis.engine.graph.content import Vectors, spans, to_unit_length
from analysis.engine.graph.neighbours import cosines

_ROUNDS = 3
_PRIOR_PAIRS = 30
_CONTEXT_GAIN = 3


@dataclass(frozen=True)
class Circles:
    """Circles of two posts or more.

    Attributes
    ----------
    members : (n_posts, n_circles) sparse, 1 for each circle of a post.
    likeness : (n_circles,) the estimated mean cosine of two of its posts, from 0.
    trust : (n_circles,) from 0 to 1.
    links : (n_posts, n_posts) a sample of each post's mates. A row sums to the trust in its best circle.
    """

    members: sparse.csr_array
    likeness: NDArray[np.float32]
    trust: NDArray[np.float32]
    links: sparse.csr_array

    @property
    def holds(self) -> NDArray[np.bool_]:
        """Whether each post is in a circle that is more trusted than not."""
        return self.links.sum(axis=1) > 0.5

    @property
    def mean_trust(self) -> float:
        """Over the posts that have a mate."""
        has_mate = np.diff(self.links.indptr) > 0
        return float(self.links.sum(axis=1)[has_mate].mean().clip(0, 1)) if has_mate.any() else 0.0

    def add_context(self, vectors: Vectors) -> None:
        """Add what each post's mates say, in place, shrunk as the best linear predictor shrinks a mean."""
        mates = self.members.sum(axis=0) - 1
        weights = _CONTEXT_GAIN * self.trust * self.likeness / (1 + (mates - 1) * self.likeness)
        totals = self.members.T.tocsr() @ vectors
        weighted = self.members.copy()
        weighted.data = weights[weighted.indices].astype(np.float32)
        for span in spans(len(vectors), 20_000):
            some = weighted[span]
            vectors[span] += some @ totals - some.sum(axis=1)[:, None] * vectors[span]
        to_unit_length(vectors)


def circles_of(
    members: sparse.csr_array,
    vectors: Vectors | None,
    half_trust: float,
    rng: np.random.Generator,
    apart: NDArray[np.int32] | None = None,
) -> Circles:
    """Weigh circles. With no `vectors` there is nothing to check them by, and all are trusted.

    `half_trust` is the likeness that earns a trust of one half. Pairs that share a number in `apart` are
    left out, so that a thread is not counted again for its people.
    """
    members = members[:, np.flatnonzero(members.sum(axis=0) > 1)]
    first, second, circle = _pairs(members, rng)
    if apart is not None:
        kept = apart[first] != apart[second]
        first, second, circle = first[kept], second[kept], circle[kept]
    likeness, trust = np.zeros(members.shape[1], np.float32), np.ones(members.shape[1], np.float32)
    if vectors is not None:
        likeness = _likeness(members.sum(axis=0), circle, cosines(vectors, first, second), half_trust)
        trust = likeness**4 / (likeness**4 + half_trust**4)
    trust[np.bincount(circle, minlength=len(trust)) == 0] = 0
    ends = np.concatenate([first, second]), np.concatenate([second, first])
    weights = np.tile(trust[circle], 2)
    best = np.zeros(members.shape[0], np.float32)
    np.maximum.at(best, ends[0], weights)
    weights *= (best / np.maximum(np.bincount(ends[0], weights, len(best)), 1e-12))[ends[0]]
    links = sparse.csr_array((weights, ends), shape=(len(best), len(best)))
    return Circles(members, likeness, trust, links)


def _pairs(members: sparse.csr_array, rng: np.random.Generator) -> tuple[NDArray, NDArray, NDArray]:
    """Chain each circle's posts in a few random orders: a sample of its pairs, in proportion to its size."""
    posts, circles = members.tocoo().coords
    found = []
    for _ in range(_ROUNDS):
        order = np.argsort(circles + rng.random(len(circles)))
        chained = np.flatnonzero(np.diff(circles[order]) == 0)
        found.append([posts[order[chained]], posts[order[chained + 1]], circles[order[chained]]])
    first, second, circle = np.concatenate(found, axis=1).astype(np.int32)
    return first, second, circle


def _likeness(sizes: NDArray, circle: NDArray, alike: NDArray, prior: float) -> NDArray[np.float32]:
    """Each circle's mean cosine, drawn towards that of circles of its size, and that towards the prior."""
    measured = alike != 0  # A post with no word says nothing either way.
    pairs = np.bincount(circle[measured], minlength=len(sizes))
    sums = np.bincount(circle, alike, len(sizes))
    classes = np.log2(sizes).astype(np.intp) // 2
    typical = (np.bincount(classes, sums) + _ROUNDS * prior) / (np.bincount(classes, pairs) + _ROUNDS)
    return ((sums + _PRIOR_PAIRS * typical[classes]) / (pairs + _PRIOR_PAIRS)).clip(0, 1).astype(np.float32)
