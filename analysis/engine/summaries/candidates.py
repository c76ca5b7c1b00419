"""The posts that a summary may still take."""

import numpy as np
from numpy.typing import NDArray

from analysis.engine.corpus import Corpus
from analysis.engine.features import features_of
from annotation.text.copies import copy_keys
from annotation.text.entities import split_retweet

Scores = NDArray[np.floating]

_JACCARD = 0.7
_CONTAINED = 0.8
_FEWEST_TERMS_CONTAINED = 4


class Candidates:
    """Hands out posts one at a time, never a copy or near-copy of one already taken.

    Two posts are near-copies if they share 70 % of all their terms, or if the shorter has four terms or
    more and the longer holds 80 % of them, as it does of a retweet that was cut short.
    """

    def __init__(self, corpus: Corpus) -> None:
        features = features_of(corpus, keep_common=True, quick=True)
        self.vectors = features.tfidf
        self.terms = features.counts.sign()
        self.sizes = np.diff(self.terms.indptr)
        keys = copy_keys(corpus.texts)
        self.wording = _numbered(keys)
        self._source = _numbered(
            [parent or own for parent, own in zip(corpus.retweet_of, corpus.ids, strict=True)]
        )
        self._is_retweet = np.array(
            [
                bool(parent or split_retweet(text))
                for parent, text in zip(corpus.retweet_of, corpus.texts, strict=True)
            ]
        )
        self._open = np.array([bool(key) for key in keys])

    def take(self, scores: Scores) -> int | None:
        """The open post that scores highest, or its original if it is a retweet; None if all score -inf."""
        scores = np.where(self._open, scores, -np.inf)
        best = int(scores.argmax())
        if scores[best] == -np.inf:
            return None
        copies = self._copies(best)
        if self._is_retweet[best]:
            originals = self._same(best) & ~self._is_retweet & (scores > -np.inf)
            if not originals.any():
                originals = copies & ~self._is_retweet & (scores > -np.inf)
            if originals.any():
                best = int(np.where(originals, scores, -np.inf).argmax())
                copies |= self._copies(best)
        self._open &= ~copies
        return best

    def cosines(self, post: int) -> Scores:
        return self.vectors @ self.vectors[[post]].toarray()[0]

    def _same(self, post: int) -> NDArray[np.bool_]:
        return (self.wording == self.wording[post]) | (self._source == self._source[post])

    def _copies(self, post: int) -> NDArray[np.bool_]:
        shared = self.terms @ self.terms[[post]].toarray()[0]
        shorter = np.minimum(self.sizes, self.sizes[post])
        alike = (shared > 0) & (shared >= _JACCARD * (self.sizes + self.sizes[post] - shared))
        contained = (shorter >= _FEWEST_TERMS_CONTAINED) & (shared >= _CONTAINED * shorter)
        return self._same(post) | alike | contained


def _numbered(keys: list[str]) -> NDArray[np.intp]:
    numbers: dict[str, int] = {}
    return np.array([numbers.setdefault(key, len(numbers)) for key in keys], dtype=np.intp)
