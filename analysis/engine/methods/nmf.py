"""Non-negative matrix factorisation of tf-idf, by scikit-learn."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse
from sklearn.decomposition import non_negative_factorization

from analysis.engine import registry
from analysis.engine.clusters import repeatably, rough_clusters, starting_weights
from analysis.engine.methods.base import Draft
from analysis.engine.methods.lexical import LexicalModel
from topicsite.progress import Progress

_SOLVERS = {"squared": ({"solver": "cd"}, 2), "kl": ({"solver": "mu", "beta_loss": "kullback-leibler"}, 1)}


@dataclass(kw_only=True, eq=False, repr=False)
class NMF(LexicalModel):
    """V ≈ WY, started from a rough clustering of the posts.

    Parameters
    ----------
    iterations : the most rounds of updates.
    divergence : "squared" (by coordinate descent) or "kl" (by multiplicative updates, and slower).
    """

    method = "nmf"

    iterations: int = registry.NMF_ITERATIONS.default
    divergence: str = registry.DIVERGENCE.default

    def _fit_terms(self, counts: sparse.csr_array, tfidf: sparse.csr_array, progress: Progress) -> Draft:
        random = np.random.default_rng(self.seed)
        solver, norm = _SOLVERS[self.divergence]
        progress("Factorising", 0.0)
        with repeatably():
            posts = starting_weights(rough_clusters(tfidf, self.k, 2 * self.k, random), self.k, random)
            terms = np.ascontiguousarray((tfidf.T @ posts / posts.sum(axis=0)).T)
            progress("Factorising", 0.3)
            posts, terms, _ = non_negative_factorization(
                tfidf, posts, terms, self.k, init="custom", tol=1e-3, max_iter=self.iterations, **solver
            )
        # The factors share a free scale for each topic, which must be fixed before weights are compared.
        return Draft.from_weights(posts * np.linalg.norm(terms, norm, axis=1), term_weights=terms)
