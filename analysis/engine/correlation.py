"""The terms-by-terms matrix of positive pointwise mutual information (PPMI)."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

_PAIRS_A_BLOCK = 4_000_000
MOST_PAIRS_COUNTED = 300_000_000


def ppmi_blocks(
    counts: sparse.csr_array, terms: NDArray[np.intp] | None = None
) -> Iterator[sparse.csr_array]:
    """The matrix, or its rows for some `terms`, a few rows at a time, from posts-by-terms counts.

    With n(i, j) the number of posts that hold two different terms, an entry is
    max(0, log(n(i, j) Σ n / (Σ n(i, ·) Σ n(·, j)))).
    """
    used = counts.sign()
    by_term = used.T.tocsr()
    totals = by_term @ np.maximum(np.diff(used.indptr) - 1.0, 0)
    terms = np.arange(len(totals)) if terms is None else terms
    cuts = np.flatnonzero(np.diff(np.cumsum(totals[terms]) // _PAIRS_A_BLOCK)) + 1
    for own in np.split(terms, cuts):
        together = (by_term[own] @ used).tocoo()
        apart = own[together.row] != together.col
        rows, columns = together.row[apart], together.col[apart]
        lift = together.data[apart] * totals.sum() / (totals[own[rows]] * totals[columns])
        positive = lift > 1
        entries = np.log(lift[positive]).astype(np.float32), (rows[positive], columns[positive])
        yield sparse.csr_array(entries, shape=together.shape)


def term_density(counts: sparse.csr_array) -> tuple[float, bool]:
    """The share of the matrix's entries that are not 0: T in table 4 of Nugroho et al. (2016).

    A long post has millions of pairs of terms. With too many in all, it is estimated from terms that are
    evenly spread from the rarest to the commonest. The second result says whether it was.
    """
    if not (n_terms := counts.shape[1]):
        return 0.0, False
    sizes = np.diff(counts.indptr).astype(np.float64)
    step = int(np.clip(np.ceil(sizes @ sizes / MOST_PAIRS_COUNTED), 1, n_terms))
    terms = np.argsort(counts.sign().T @ sizes, kind="stable")[step // 2 :: step]
    return sum(block.nnz for block in ppmi_blocks(counts, terms)) / (len(terms) * n_terms), step > 1
