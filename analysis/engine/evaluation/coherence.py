"""What can be said of topics with no labels."""

from collections.abc import Sequence
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from analysis.engine.features import Features

TOP = 10

_postings: WeakKeyDictionary[Features, tuple[sparse.csr_array, dict[str, int]]] = WeakKeyDictionary()


def coherence(features: Features, topics: Sequence[Sequence[str]]) -> float | None:
    """The mean over topics of the mean NPMI of their ten top words' pairs, or None if there is no pair.

    NPMI is log(p(a, b) / (p(a) p(b))) / -log p(a, b), with p the share of the posts that hold the words:
    -1 for words that never meet, 0 for chance, 1 for words that never part.
    """
    if features not in _postings:
        numbered = {word: row for row, word in enumerate(features.words)}
        uses = features.counts.T.tocsr()
        np.sign(uses.data, out=uses.data)
        _postings[features] = uses, numbered
    posts_of, row_of = _postings[features]
    listed = [[row_of[word] for word in words[:TOP] if word in row_of] for words in topics]
    distinct = np.unique([row for rows in listed for row in rows]).astype(np.intp)
    together = (posts_of[distinct] @ posts_of[distinct].T).toarray()
    means = []
    for rows in listed:
        if len(rows) > 1:
            places = np.searchsorted(distinct, rows)
            means.append(_npmi(together[np.ix_(places, places)].astype(float) / posts_of.shape[1]).mean())
    return float(np.mean(means)) if means else None


def _npmi(shares: NDArray[np.float64]) -> NDArray[np.float64]:
    first, second = np.triu_indices(len(shares), 1)
    both = shares[first, second]
    with np.errstate(divide="ignore", invalid="ignore"):
        values = np.log(both / (shares[first, first] * shares[second, second])) / -np.log(both)
    return np.select([both == 0, both == 1], [-1.0, 1.0], values)


def diversity(topics: Sequence[Sequence[str]]) -> float | None:
    """The distinct words' share of all the topics' ten top words.

    >>> diversity([["rain", "flood"], ["rain", "goal"]])
    0.75
    """
    words = [word for each in topics for word in each[:TOP]]
    return len(set(words)) / len(words) if words else None
