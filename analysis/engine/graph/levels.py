"""A Fusion result's stored tree, and its coarser and finer topics with no new fit."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numba import njit
from numpy.typing import NDArray
from scipy import sparse

from analysis.engine.corpus import Corpus
from analysis.engine.features import features_of
from analysis.engine.graph.merging import joined, topics_of
from analysis.engine.graph.partition import Tree
from analysis.engine.graph.resampling import reliability
from analysis.engine.methods.base import Draft, finished
from analysis.engine.result import TopicResult
from topicsite.errors import InputError

_VOTES_KEPT = 12

Arrays = Mapping[str, NDArray[Any]]


def k_range(result: TopicResult) -> range:
    """The numbers of topics that a result can be cut into; none if its method builds no tree."""
    if "merges" not in result.arrays:
        return range(0)
    guided = len(result.guides)
    return range(max(guided + 1, 2), guided + len(result.arrays["merges"]) + 2)


def recut(corpus: Corpus, result: TopicResult, k: int) -> TopicResult:
    """The result with k topics, each a union or a part of its own. `corpus`, its posts, gives the words.

    Guided topics count towards k, and stay as they are.
    """
    allowed = k_range(result)
    if not allowed and result.guides:
        raise InputError("This run has guided topics only, and those cannot be made coarser or finer.")
    if not allowed:
        raise InputError("Only a Fusion run with two topics or more can be made coarser or finer.")
    if k not in allowed:
        raise InputError(f"This run can be cut into {allowed[0]} to {allowed[-1]} topics, not {k}.")
    if len(corpus) != len(result.topics):
        raise InputError(f"The run has {len(result.topics):,} posts, but {len(corpus):,} were given.")
    draft = cut(result.arrays, k, result.details.get("themes"), result.guides)
    features = features_of(corpus, **result.details["term_settings"])
    again = finished(draft, corpus, features, np.arange(len(corpus)))
    return replace(again, details=result.details | {"k": k}, arrays=result.arrays)


def stored(tree: Tree, halves: list[Tree], votes: sparse.csr_array, units: NDArray[np.int32]) -> Arrays:
    """All that `cut` needs. The arrays whose names begin with `post_` have a row for each of `units`."""
    vote_leaves, vote_shares = _largest(votes.indptr, votes.indices, votes.data, _VOTES_KEPT)
    half_merges = np.full((len(halves), max(len(half.merges) for half in halves), 2), -1, np.int32)
    for padded, half in zip(half_merges, halves, strict=True):
        padded[: len(half.merges)] = half.merges
    return {
        "merges": tree.merges,
        "half_merges": half_merges,
        "post_leaves": tree.leaves[units],
        "post_half_leaves": np.column_stack([half.leaves for half in halves]).astype(np.int16)[units],
        "post_vote_leaves": vote_leaves[units],
        "post_vote_shares": vote_shares.astype(np.float16)[units],
    }


def cut(arrays: Arrays, k: int, n_themes: int | None, guides: Sequence[str] = ()) -> Draft:
    """k topics: those of the guides, if any, and then the tree's. `n_themes` counts the guides too."""
    if not guides:
        return _cut_tree(arrays, k, n_themes)
    count, topics = len(guides), arrays["post_guides"].astype(np.int32)
    confidence, themes, stability = (
        arrays["post_guide_confidence"],
        np.arange(count),
        arrays["guide_stability"],
    )
    if k > count:
        rest = _cut_tree(arrays, k - count, (n_themes or k) - count)
        assert rest.themes is not None
        assert rest.stability is not None
        topics = np.where(rest.topics < 0, topics, count + rest.topics)
        confidence = np.where(rest.topics < 0, confidence, rest.confidence)
        themes, stability = np.append(themes, count + rest.themes), np.append(stability, rest.stability)
    return Draft(topics, confidence, themes=themes, stability=stability, named=list(guides))


def _cut_tree(arrays: Arrays, k: int, n_themes: int | None) -> Draft:
    """k topics, in the tree's own numbering. A tree stored with no halves has no stability."""
    topic_of_leaf = joined(arrays["merges"], k)
    topics = topics_of(arrays["post_leaves"], arrays["merges"], k)
    agree = topic_of_leaf[arrays["post_vote_leaves"]] == topics[:, None]
    draft = Draft(topics, (arrays["post_vote_shares"] * agree).sum(axis=1, dtype=np.float32))
    if "half_merges" in arrays:
        halves = zip(arrays["post_half_leaves"].T, arrays["half_merges"], strict=True)
        refits = [topics_of(leaves, merges[merges[:, 0] >= 0], k) for leaves, merges in halves]
        draft.stability, draft.confidence = reliability(topics, draft.confidence, refits)
    if n_themes:
        draft.themes = np.zeros(k, np.int32)
        draft.themes[topic_of_leaf] = joined(arrays["merges"], min(n_themes, k))
    return draft


@njit(cache=True, nogil=True)
def _largest(ends: NDArray, columns: NDArray, values: NDArray, count: int) -> tuple[NDArray, NDArray]:
    chosen, weights = np.zeros((len(ends) - 1, count), np.int16), np.zeros((len(ends) - 1, count), np.float32)
    for row in range(len(chosen)):
        for entry in range(ends[row], ends[row + 1]):
            smallest = weights[row].argmin()
            if values[entry] > weights[row, smallest]:
                chosen[row, smallest], weights[row, smallest] = columns[entry], values[entry]
    return chosen, weights
