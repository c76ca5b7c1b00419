"""k-means of tf-idf vectors, by cosine."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from analysis.engine import registry
from analysis.engine.clusters import repeatably, rough_clusters, unit_length
from analysis.engine.methods.base import Draft
from analysis.engine.methods.lexical import LexicalModel
from topicsite.progress import Progress

_MOST_ROUNDS = 50
_SETTLED = 1e-4


@dataclass(kw_only=True, eq=False, repr=False)
class KMeans(LexicalModel):
    """Spherical k-means, started from scikit-learn's k-means of the leading singular directions.

    Started from single posts instead, most short posts match no centre and end in one large cluster.

    Parameters
    ----------
    restarts : how many starts that first clustering tries.
    """

    method = "kmeans"

    restarts: int = registry.RESTARTS.default

    def _fit_terms(self, counts: sparse.csr_array, tfidf: sparse.csr_array, progress: Progress) -> Draft:
        progress("Clustering", 0.0)
        with repeatably():
            topics = rough_clusters(
                tfidf, self.k, 2 * self.k + 10, np.random.default_rng(self.seed), self.restarts
            )
        loss: list[float] = []
        for done in range(_MOST_ROUNDS):
            progress("Clustering", 0.5 + 0.5 * done / _MOST_ROUNDS)
            centres = self._centres(tfidf, topics)
            cosines = tfidf @ centres.T
            topics = cosines.argmax(axis=1)
            loss.append(float(np.sum(1 - cosines.max(axis=1), dtype=np.float64)))
            if done and loss[-2] - loss[-1] <= _SETTLED * loss[-1]:
                break
        return Draft.from_weights(cosines, term_weights=centres, loss=loss)

    def _centres(self, tfidf: sparse.csr_array, topics: NDArray[np.integer]) -> NDArray[np.float32]:
        cells = (np.ones(len(topics), np.float32), (topics, np.arange(len(topics))))
        return unit_length((sparse.csr_array(cells, shape=(self.k, len(topics))) @ tfidf).toarray())
