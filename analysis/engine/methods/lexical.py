"""What the methods that read terms alone share."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from analysis.engine.corpus import Corpus
from analysis.engine.features import Features, unit_rows
from analysis.engine.methods.base import Draft, TopicModel
from analysis.engine.result import UNASSIGNED
from topicsite.progress import Progress


@dataclass(kw_only=True, eq=False, repr=False)
class LexicalModel(TopicModel):
    """Fits the terms that at least two posts use. A post with none of them is left unassigned.

    A term of one post says nothing about which posts belong together, yet is the heaviest in its tf-idf.
    """

    def _fit(self, corpus: Corpus, features: Features, progress: Progress) -> Draft:
        uses = np.bincount(features.counts.indices, minlength=len(features.words))
        columns = np.flatnonzero(uses > 1)
        counts = features.counts[:, columns]
        rows = np.flatnonzero(np.diff(counts.indptr))
        self._require(len(rows), "posts that share a term (links, handles and stop words do not count)")
        self._require(len(columns), "terms that two posts share")
        draft = self._fit_terms(counts[rows], unit_rows(features.tfidf[:, columns][rows]), progress)

        topics, confidence = np.full(len(corpus), UNASSIGNED), np.zeros(len(corpus))
        topics[rows], confidence[rows] = draft.topics, draft.confidence
        weights: NDArray[np.floating] = np.zeros((self.k, len(uses)), np.float32)
        weights[:, columns] = draft.term_weights
        return replace(draft, topics=topics, confidence=confidence, term_weights=weights)

    def _fit_terms(self, counts: sparse.csr_array, tfidf: sparse.csr_array, progress: Progress) -> Draft:
        """Derive topics, with (k, n_terms) `term_weights`, from matrices that have no empty row or column."""
        raise NotImplementedError
