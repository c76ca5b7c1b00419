"""Non-negative matrix factorisation of tf-idf, by scikit-learn."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse
from sklearn.decomposition import non_negative_factorization

from analysis.engine import registry
from analysis.engine.clusters import leaning_to, repeatably, rough_clusters
from analysis.engine.methods.base import Draft
from analysis.engine.methods.lexical import LexicalModel
from topicsite.progress import Progress


@dataclass(kw_only=True, eq=False, repr=False)
class NMF(LexicalModel):
    """V ≈ WY by least squares and coordinate descent, started from a rough clustering of the posts.

    Parameters
    ----------
    iterations : the most rounds of descent.
    """

    method = "nmf"

    iterations: int = registry.NMF_ITERATIONS.default

    def _fit_terms(self, counts: sparse.csr_array, tfidf: sparse.csr_array, progress: Progress) -> Draft:
        random = np.random.default_rng(self.seed)
        progress("Factorising", 0.0)
        with repeatably():
            posts = leaning_to(rough_clusters(tfidf, self.k, 2 * self.k, random), self.k, random)
            terms = np.ascontiguousarray((tfidf.T @ posts / posts.sum(axis=0)).T)
            progress("Factorising", 0.3)
            posts, terms, _ = non_negative_factorization(
                tfidf, posts, terms, self.k, init="custom", tol=1e-3, max_iter=self.iterations
            )
        # The factors share a free scale for each topic, which must be fixed before weights are compared.
        return Draft.from_weights(posts * np.linalg.norm(terms, axis=1), term_weights=terms)
