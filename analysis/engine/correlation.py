"""The terms-by-terms matrix of positive pointwise mutual information (PPMI)."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np
from scipy import sparse

_PAIRS_A_BLOCK = 4_000_000


def ppmi_blocks(counts: sparse.csr_array) -> Iterator[sparse.csr_array]:
    """The matrix a few rows at a time, from posts-by-terms counts.

    With n(i, j) the number of posts that hold two different terms, an entry is
    max(0, log(n(i, j) Σ n / (Σ n(i, ·) Σ n(·, j)))).
    """
    used = counts.sign()
    by_term = used.T.tocsr()
    totals = by_term @ np.maximum(np.diff(used.indptr) - 1.0, 0)
    cuts = np.flatnonzero(np.diff(np.cumsum(totals) // _PAIRS_A_BLOCK)) + 1
    for start, stop in pairwise([0, *cuts, len(totals)]):
        together = (by_term[start:stop] @ used).tocoo()
        apart = together.row + start != together.col
        rows, columns = together.row[apart], together.col[apart]
        lift = together.data[apart] * totals.sum() / (totals[rows + start] * totals[columns])
        positive = lift > 1
        entries = np.log(lift[positive]).astype(np.float32), (rows[positive], columns[positive])
        yield sparse.csr_array(entries, shape=together.shape)


def term_density(counts: sparse.csr_array) -> float:
    """The share of the matrix's entries that are not 0: T in table 4 of Nugroho et al. (2016)."""
    n_terms = counts.shape[1]
    return sum(block.nnz for block in ppmi_blocks(counts)) / n_terms**2 if n_terms else 0.0
