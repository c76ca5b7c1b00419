"""TNMF (Yan et al. 2013): topics from the correlations of terms."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from analysis.engine import registry
from analysis.engine.clusters import repeatably, rough_clusters, starting_weights, unit_length
from analysis.engine.correlation import ppmi_blocks
from analysis.engine.features import unit_rows
from analysis.engine.methods.base import Draft
from analysis.engine.methods.lexical import LexicalModel
from topicsite.errors import InputError
from topicsite.progress import Progress

_MOST_PARTNERS = 1000
_FLOOR = 1e-9
_SETTLED = 1e-4
_PLACING_ROUNDS = 20


@dataclass(kw_only=True, eq=False, repr=False)
class TNMF(LexicalModel):
    """Describe each term by its PPMI with the others, factorise the cosines of those vectors as S ≈ UUᵀ,
    and then fit each post's weights with U fixed.

    S is dense, and is never formed: with Q the PPMI in rows of length 1, SU is Q(QᵀU). The loss is
    ‖S - UUᵀ‖² less the constant ‖S‖², so it is negative.

    Parameters
    ----------
    iterations : the most updates of U.
    """

    method = "tnmf"

    iterations: int = registry.NMF_ITERATIONS.default

    def _fit_terms(self, counts: sparse.csr_array, tfidf: sparse.csr_array, progress: Progress) -> Draft:
        progress("Correlating terms", 0.0)
        profiles = unit_rows(
            sparse.vstack([_strongest(block) for block in ppmi_blocks(counts)], format="csr")
        )
        if not profiles.nnz:
            raise InputError("No two shared terms occur together in a post, so TNMF has nothing to go on.")
        random = np.random.default_rng(self.seed)
        with repeatably():
            start = starting_weights(rough_clusters(profiles, self.k, self.k, random), self.k, random)
            start /= 10
            terms, loss = self._factorise(profiles, start, progress)
            directions = unit_length(terms.T)
            weights = _place(tfidf, directions)
        # U knows nothing of how often a term is used, so on its own it names a topic by its rarest words.
        return Draft.from_weights(weights, term_weights=directions * counts.sum(axis=0), loss=loss)

    def _factorise(
        self, profiles: sparse.csr_array, terms: NDArray[np.float32], progress: Progress
    ) -> tuple[NDArray[np.float32], list[float]]:
        """The damped multiplicative update of symmetric NMF (Ding, He and Simon 2005)."""
        transposed = profiles.T.tocsr()
        loss: list[float] = []
        projected, gram = transposed @ terms, terms.T @ terms
        for done in range(self.iterations):
            progress("Factorising", 0.2 + 0.7 * done / self.iterations)
            terms = np.maximum(terms * (0.5 + 0.5 * (profiles @ projected) / (terms @ gram)), _FLOOR)
            projected, gram = transposed @ terms, terms.T @ terms
            loss.append(float(np.sum(gram**2, dtype=np.float64) - 2 * np.sum(projected**2, dtype=np.float64)))
            if done >= 10 and abs(loss[-2] - loss[-1]) <= _SETTLED * abs(loss[-1]):
                break
        return np.where(terms > _FLOOR, terms, 0), loss


def _strongest(block: sparse.csr_array) -> sparse.csr_array:
    """Keep only the largest entries of a long row, so that memory stays in proportion to the vocabulary."""
    for row in np.flatnonzero(np.diff(block.indptr) > _MOST_PARTNERS):
        values = block.data[block.indptr[row] : block.indptr[row + 1]]
        values[np.argsort(-values, kind="stable")[_MOST_PARTNERS:]] = 0
    block.eliminate_zeros()
    return block


def _place(tfidf: sparse.csr_array, directions: NDArray[np.float32]) -> NDArray[np.float32]:
    """The non-negative weights of the topics that rebuild each post best, by least squares."""
    overlap, gram = tfidf @ directions.T, directions @ directions.T
    weights = overlap.copy()
    for _ in range(_PLACING_ROUNDS):
        weights *= overlap / np.maximum(weights @ gram, _FLOOR)
        weights[weights < _FLOOR] = 0
    return weights
