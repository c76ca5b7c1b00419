"""What posts say, as dense vectors of meaning beside sparse vectors of terms."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from analysis.engine.features import unit_rows

TERM_SHARE = 0.4

Vectors = NDArray[np.float32]


@dataclass(frozen=True)
class Content:
    """Rows of length 1 or 0. Two posts' similarity is the mean of both cosines, weighted by `TERM_SHARE`."""

    vectors: Vectors
    terms: sparse.csr_array

    @classmethod
    def of(cls, embeddings: Vectors, counts: sparse.csr_array) -> "Content":
        """Centre the embeddings, in place, so that what every post says counts for nothing."""
        worded = np.asarray(embeddings.any(axis=1))
        # One more than their number, or a few posts that all say the same would come to nothing.
        centre = embeddings.sum(axis=0, dtype=np.float64) / (worded.sum() + 1)
        np.subtract(embeddings, centre.astype(np.float32), out=embeddings, where=worded[:, None])
        terms = counts.sign()
        posts_with = np.bincount(terms.indices, minlength=terms.shape[1])
        terms.data *= (np.log((1 + len(worded)) / (1 + posts_with)) + 1).astype(np.float32)[terms.indices]
        return cls(to_unit_length(embeddings), unit_rows(terms))

    def __len__(self) -> int:
        return len(self.vectors)

    def rows(self, chosen: NDArray[np.integer]) -> "Content":
        return Content(self.vectors[chosen], self.terms[chosen])


def to_unit_length(vectors: Vectors) -> Vectors:
    """Scale rows in place. Rows of zeros stay so."""
    vectors /= np.maximum(np.sqrt(np.einsum("ij,ij->i", vectors, vectors)), 1e-12)[:, None]
    return vectors


def spans(length: int, size: int) -> Sequence[slice]:
    """Cut a range into pieces small enough to hold a dense product."""
    return [slice(start, start + size) for start in range(0, length, size)]
