"""What is said of topics, whichever method found them: their words, their names and how far to trust them."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy import sparse

from analysis.engine.corpus import Corpus
from analysis.engine.features import Features
from analysis.engine.naming import names_of
from analysis.engine.result import UNASSIGNED, TopicResult, Trust
from annotation.text.column import as_column

TOP_WORDS = 20
# Words that are no commoner in a topic than elsewhere come last, by their frequency.
_LEAST_LIFT = 1.001


def described(
    result: TopicResult, corpus: Corpus, features: Features, stability: Iterable[float] | None = None
) -> TopicResult:
    """The result with names for its topics and themes, and each topic's `Trust`."""
    names, theme_names = names_of(corpus, result.topics, result.themes, features.left_out)
    authors = as_column(corpus.authors).str.to_lowercase().replace("", None)
    columns = authors, pl.Series(corpus.copies())
    shares = (_commonest_share(result.topics, each, len(names)) for each in columns)
    measured = np.full(len(names), np.nan) if stability is None else stability
    stable = [None if np.isnan(each) else round(float(each), 3) for each in measured]
    trust = [Trust(*each) for each in zip(stable, *shares, strict=True)]
    return replace(result, names=names, theme_names=theme_names, trust=trust)


def topic_words(
    features: Features, topics: NDArray[np.integer], weights: NDArray[np.floating] | None = None
) -> list[list[tuple[str, float]]]:
    """Each topic's top words, from those that its posts use.

    With no (n_topics, n_terms) `weights`, a term's weight is its part in the divergence of the topic's
    term frequencies from those of all posts, so that a word which is frequent everywhere does not lead.
    """
    placed = np.flatnonzero(topics != UNASSIGNED)
    shape = (int(topics.max(initial=UNASSIGNED)) + 1, len(topics))
    members = sparse.csr_array((np.ones(len(placed)), (topics[placed], placed)), shape=shape)
    uses = members @ features.counts.sign()
    uses.sort_indices()
    overall = uses.sum(axis=0) / max(uses.sum(), 1)
    listed = []
    for topic in range(shape[0]):
        span = slice(uses.indptr[topic], uses.indptr[topic + 1])
        columns, shares = uses.indices[span], uses.data[span] / uses.data[span].sum()
        lift = np.maximum(shares / overall[columns], _LEAST_LIFT)
        scores = shares * np.log(lift) if weights is None else weights[topic, columns]
        best = np.argsort(-scores, kind="stable")[:TOP_WORDS]
        listed.append([(features.words[columns[i]], float(scores[i])) for i in best if scores[i] > 0])
    return listed


def _commonest_share(topics: NDArray[np.int32], values: pl.Series, count: int) -> list[float]:
    """For each topic, the share of its posts that have its commonest value."""
    counts = pl.DataFrame({"topic": topics, "value": values}).drop_nulls().group_by("topic", "value").len()
    most = np.zeros(count + 1)
    np.maximum.at(most, counts["topic"].to_numpy(), counts["len"].to_numpy())
    return (most[:-1] / np.bincount(topics[topics >= 0], minlength=count).clip(1)).round(3).tolist()
