"""From names to posts with no label: the posts that match a name best teach a linear model the rest."""

import numpy as np
from numpy.typing import NDArray
from scipy import linalg, sparse
from threadpoolctl import threadpool_limits

from analysis.engine.graph.communities import Labels, membership
from analysis.engine.graph.content import Vectors
from analysis.engine.graph.matching import Matches, Scores

_ROUNDS = 2
_MOST_EXAMPLES = 30_000
_RIDGE_AMONG, _RIDGE_APART = 0.005, 0.001
# Clearness that counts as a match, if also near the best of the guide; and how few make a rare subject.
_FAIR, _NEAR_BEST, _RARE = 0.7, 0.55, 30
# An example scores this share of its guide's best posts, and a member this share of the usual example.
_EXAMPLE, _MEMBER = 0.5, 0.45
_LEAST_EXAMPLE = 0.1
# A diffuse subject is learned badly, so that even its examples score low. A post must still have this chance.
_LEAST_CHANCE = 0.15
_BEYOND_DOUBT = 1.25


def scores_among(matches: Matches, vectors: Vectors, graph: sparse.csr_array) -> Scores:
    """(n_posts, n_guides) scores, where each post belongs to one of the guides: its highest.

    A row sums to about 1. A guide that matches no post scores -1 throughout, unless none matches any.
    `graph` links similar posts, as `Fused.graph` does.
    """
    strengths = _strengths(matches.clearness)
    # No post is much like a name such as "World", so weak evidence will do if the others have little more.
    is_live = strengths >= np.clip(np.median(strengths) / 2, _FAIR, 1)
    is_live |= not is_live.any()
    everyone = np.full(matches.scores.shape, -1, np.float32)
    everyone[:, is_live] = self_trained(matches.scores[:, is_live], vectors, graph)
    return everyone


def self_trained(matches: Scores, vectors: Vectors, graph: sparse.csr_array) -> Scores:
    """As `scores_among`, from each post's cosine with each name, and with no name left out."""
    scores = spread(matches, graph)
    with threadpool_limits(1, "blas"):  # It rounds differently with more.
        for _ in range(_ROUNDS):
            scores = spread(_taught(vectors, *_surer_half(scores), scores.shape[1]), graph)
    return scores


def subjects_apart(matches: Matches, vectors: Vectors, graph: sparse.csr_array) -> Labels:
    """Each post's guide, or -1, where the guides cover only some of what is said.

    Each is learned against all other posts, so one guide changes another only where both claim a post.
    """
    nearby = spread(matches.scores, graph)
    is_example, live = np.zeros(nearby.shape, bool), np.flatnonzero(_strengths(matches.clearness) >= 1)
    for guide in live:
        is_example[:, guide] = _examples(nearby[:, guide], matches.clearness[:, guide])
    with threadpool_limits(1, "blas"):
        centre, sample = vectors.mean(axis=0), vectors[:: len(vectors) // _MOST_EXAMPLES + 1]
        shares = is_example.mean(axis=0, dtype=np.float32)
        pulls = sparse.csr_array(is_example.T, dtype=np.float32) @ vectors / np.float32(len(vectors))
        pulls -= np.outer(shares, centre)
        weights = _solved((sample - centre) / np.float32(len(sample) ** 0.5), pulls.T, _RIDGE_APART)
        chances = spread(vectors @ weights + (shares - centre @ weights), graph, 0.5)
    is_claimed = np.zeros_like(is_example)
    for guide in live:
        own, most = chances[:, guide], _most_posts(matches.clearness[:, guide])
        is_claimed[:, guide] = _best(own, _MEMBER * float(np.median(own[is_example[:, guide]])), most)
    is_claimed &= (chances >= _LEAST_CHANCE) | (is_example & (matches.clearness >= _FAIR))
    closest = np.where(is_claimed, nearby, -np.inf).argmax(axis=1).astype(np.int32)
    return np.where(is_claimed.any(axis=1), closest, -1)


def _strengths(clearness: Scores) -> Scores:
    """How clearly each guide matches anything. One or two matches among thousands of posts may be chance."""
    several = min(3, 1 + len(clearness) // 500)
    return np.maximum(
        np.partition(clearness, -several, axis=0)[-several], clearness.max(axis=0) / _BEYOND_DOUBT
    )


def _examples(nearby: Scores, clearness: Scores) -> NDArray[np.bool_]:
    """The posts that a guide is learned from."""
    is_fair = _are_fair(clearness)
    peak = np.sort(nearby)[-max(10, len(nearby) // 1000) :][-is_fair.sum() :].mean()
    is_near = _best(nearby, max(_EXAMPLE * peak, _LEAST_EXAMPLE), _most_posts(clearness))
    # A rare subject has no part of the graph to itself, so spreading would find its neighbours instead.
    is_rare = is_fair.sum() < min(_RARE, len(nearby) / 200)
    return is_fair & (clearness >= 1) if is_rare or not is_near.any() else is_near


def _are_fair(clearness: Scores) -> NDArray[np.bool_]:
    """The matches that are fairly clear, and not far behind the guide's best."""
    return clearness >= max(_FAIR, _NEAR_BEST * np.sort(clearness)[-5:].mean())


def _most_posts(clearness: Scores) -> int:
    """So that a passing mention of cricket does not bring in all sport."""
    fair = int(_are_fair(clearness).sum())
    return fair * (fair + 2)


def _best(scores: Scores, least: float, most: int) -> NDArray[np.bool_]:
    return (scores >= least) & (scores >= np.sort(scores)[-min(most, len(scores))])


def spread(scores: Scores, graph: sparse.csr_array, reach: float = 0.8) -> Scores:
    """Mix each post's scores with those around it. One with no link keeps its own."""
    totals = graph.sum(axis=1)[:, None]
    own = np.where(totals > 0, np.float32(1 - reach), np.float32(1)) * scores
    share, mixed = np.float32(reach) / totals.clip(1e-30), scores
    for _ in range(5):
        mixed = own + share * (graph @ mixed)
    return mixed


def _surer_half(scores: Scores) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """Of the posts that each guide leads in, the half that it leads by most; and their guides."""
    leaders, ranked = scores.argmax(axis=1), np.sort(scores, axis=1)
    order = np.argsort(ranked[:, -2:][:, 0] - ranked[:, -1], kind="stable")
    halves = []
    for guide in range(scores.shape[1]):
        led = order[leaders[order] == guide]
        halves.append(led[: (len(led) + 1) // 2 : len(led) * scores.shape[1] // (2 * _MOST_EXAMPLES) + 1])
    rows = np.concatenate(halves)
    return rows, leaders[rows]


def _taught(vectors: Vectors, rows: NDArray[np.intp], guides: NDArray[np.intp], count: int) -> Scores:
    """Every post's scores by ridge regression on examples, in which each guide weighs the same."""
    worth = 1 / np.bincount(guides)[guides]
    worth = (worth / worth.sum()).astype(np.float32)
    examples, answers, root = vectors[rows], membership(guides, count).toarray(), np.sqrt(worth)[:, None]
    centre, usual = worth @ examples, worth @ answers
    examples = (examples - centre) * root
    weights = _solved(examples, examples.T @ ((answers - usual) * root), _RIDGE_AMONG)
    return vectors @ weights + (usual - centre @ weights)


def _solved(examples: Vectors, pulls: Scores, ridge: float) -> Scores:
    scatter = examples.T @ examples + np.float32(ridge) * np.eye(examples.shape[1], dtype=np.float32)
    return linalg.solve(scatter, pulls, assume_a="pos")
