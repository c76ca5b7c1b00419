"""Choose the few posts that stand for many."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from analysis.engine.corpus import Corpus, as_corpus
from analysis.engine.summaries.candidates import Candidates, Scores
from annotation.text.budget import within_budget
from topicsite.errors import InputError

SELECTORS = {
    "consensus": "Consensus and variety",
    "centroid": "Centroid and novelty (Dela Rosa et al. 2011)",
    "random": "Random posts",
}
DEFAULT_SELECTOR = "consensus"
THRESHOLD = 0.45
SAMPLE_SIZE = 3000
MOST_POSTS = 200

Rule = Callable[[Scores, Scores], Scores]
"""Scores every post, given its highest and its mean cosine to the posts taken so far."""


def sample(count: int, seed: int = 0) -> list[int]:
    """The positions that `summarise` reads of `count` posts: all, or `SAMPLE_SIZE` drawn uniformly.

    Summarising only those posts gives the same summary, so a caller need not fetch the others.
    """
    if count <= SAMPLE_SIZE:
        return list(range(count))
    return np.sort(np.random.default_rng(seed).choice(count, SAMPLE_SIZE, replace=False)).tolist()


def summarise(
    posts: Any, n: int = 10, selector: str = DEFAULT_SELECTOR, threshold: float = THRESHOLD, seed: int = 0
) -> list[int]:
    """The positions of up to `n` posts, best first; fewer if the rest only repeat them.

    Parameters
    ----------
    posts : a Corpus, a frame with a `text` column, or texts.
    selector : a key of `SELECTORS`.
    threshold : "centroid" takes a post only if its cosine to each one taken is under this.

    Examples
    --------
    >>> summarise(["Sydney floods", "RT @a: Sydney floods", "Floods close the roads"])
    [0, 2]
    """
    if selector not in SELECTORS:
        raise InputError(f"“{selector}” is not a selector. Choose from {', '.join(SELECTORS)}.")
    if not 1 <= n <= MOST_POSTS:
        raise InputError(f"A summary holds from 1 to {MOST_POSTS} posts.")
    if not 0 < threshold <= 1:
        raise InputError("The threshold is a cosine above 0 and at most 1.")
    if seed < 0:
        raise InputError("The seed must be 0 or more.")
    rows = sample(len(posts), seed)
    if not rows:
        return []
    candidates = Candidates(_shortened(_rows_of(posts, rows)))
    if selector == "centroid":
        rule = _centroid(candidates, threshold)
    else:
        rule = _consensus(candidates) if selector == "consensus" else _random(len(rows), seed)
    taken: list[int] = []
    highest, total = np.zeros((2, len(rows)))
    while len(taken) < n and (post := candidates.take(rule(highest, total / max(len(taken), 1)))) is not None:
        taken.append(rows[post])
        cosines = candidates.cosines(post)
        highest, total = np.maximum(highest, cosines), total + cosines
    return taken


def _rows_of(posts: Any, rows: list[int]) -> Corpus:
    if len(rows) == len(posts):
        return as_corpus(posts)
    if isinstance(posts, Corpus):
        return posts.subset(rows)
    return as_corpus(
        [posts[row] for row in rows]
        if isinstance(posts, list | tuple)
        else getattr(posts, "iloc", posts)[rows]
    )


def _shortened(corpus: Corpus) -> Corpus:
    texts = pl.Series(corpus.texts, dtype=pl.String)
    return corpus if (cut := within_budget(texts)) is texts else replace(corpus, texts=cut.to_list())


def _centroid(candidates: Candidates, threshold: float) -> Rule:
    closeness = candidates.vectors @ candidates.vectors.sum(axis=0)
    return lambda highest, mean: np.where(highest < threshold, closeness, -np.inf)


def _random(count: int, seed: int) -> Rule:
    # Its own stream, so that the draw does not echo the sample's.
    lots = np.random.default_rng([seed, 1]).random(count)
    return lambda highest, mean: lots


def _consensus(candidates: Candidates) -> Rule:
    """Favour posts that say much of what the central posts say, in other words than those taken.

    A post is central if it resembles central posts other than itself, so strays lose their say. Its support
    sums the weight of its terms among them, unscaled by its own rare words: a cosine would punish just the
    posts that add something. A text that occurs m times speaks with the voice of √m.
    """
    vectors = candidates.vectors
    has_terms = candidates.sizes > 0
    _, distinct, copies = np.unique(candidates.wording, return_index=True, return_counts=True)
    centrality = voice = copies[candidates.wording] ** -0.5
    for _ in range(3):
        updated = voice * np.maximum(vectors @ (vectors.T @ centrality) - centrality * has_terms, 0)
        if updated.max() < 1e-5:
            break
        centrality = updated / updated.max()
    from_others = candidates.terms @ (vectors.T @ centrality) - centrality * vectors.sum(axis=1)
    support = from_others / np.maximum(candidates.sizes, 1) ** 0.25
    # Against the mean of the best ten, so that the trade with repetition is the same in every topic.
    support /= max(np.sort(support[distinct])[-10:].mean(), 1e-5)
    support[~has_terms] = -2
    return lambda highest, mean: support - highest - mean
