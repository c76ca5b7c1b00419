"""Coarser and finer topics of a stored Fusion result, with no new fit."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from analysis.engine.corpus import Corpus
from analysis.engine.features import features_of
from analysis.engine.methods.base import topic_words
from analysis.engine.result import TopicResult
from topicsite.errors import InputError


def k_range(result: TopicResult) -> range:
    """The numbers of topics that a result can be cut into; none if its method builds no tree."""
    return range(2, len(result.arrays["merges"]) + 2) if "merges" in result.arrays else range(0)


def recut(corpus: Corpus, result: TopicResult, k: int) -> TopicResult:
    """The result with k topics, each a union or a part of its own. `corpus`, its posts, gives the words."""
    topics, confidence = topics_at(result, k)
    if len(corpus) != len(topics):
        raise InputError(f"The run has {len(topics):,} posts, but {len(corpus):,} were given.")
    terms = topic_words(features_of(corpus, **result.details["term_settings"]), topics)
    return replace(
        result, topics=topics, confidence=confidence, terms=terms, details=result.details | {"k": k}
    )


def topics_at(result: TopicResult, k: int) -> tuple[NDArray[np.int32], NDArray[np.float32]]:
    """Each post's topic among k, largest topic first, and its confidence."""
    allowed = k_range(result)
    if not allowed:
        raise InputError("Only a Fusion run with two topics or more can be made coarser or finer.")
    if k not in allowed:
        raise InputError(f"This run can be cut into 2 to {allowed[-1]} topics, not {k}.")
    topics, confidence = cut(result.arrays, k)
    ranks = np.argsort(np.argsort(-np.bincount(topics), kind="stable"))
    return ranks[topics].astype(np.int32), confidence


def cut(arrays: Mapping[str, NDArray[Any]], k: int) -> tuple[NDArray[np.int32], NDArray[np.float32]]:
    """Topics in the tree's own numbering, and the share of each post's links that stay in its topic."""
    topic_of_leaf = joined(arrays["merges"], k)
    topics = topic_of_leaf[arrays["post_leaves"]]
    agree = topic_of_leaf[arrays["post_vote_leaves"]] == topics[:, None]
    return topics, (arrays["post_vote_shares"] * agree).sum(axis=1, dtype=np.float32).clip(0, 1)


def joined(merges: NDArray[np.int32], k: int) -> NDArray[np.int32]:
    """The topic of each leaf once merges have left k."""
    topic_of_leaf = np.arange(len(merges) + 1)
    for kept, gone in merges[: len(merges) + 1 - k].tolist():
        topic_of_leaf[topic_of_leaf == gone] = kept
    return np.unique(topic_of_leaf, return_inverse=True)[1].astype(np.int32)
