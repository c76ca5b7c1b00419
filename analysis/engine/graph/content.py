"""What posts say, as dense vectors of meaning beside sparse vectors of terms."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from analysis.engine.encoders.catalogue import SENTENCE, STATIC, hub_name
from analysis.engine.encoders.embedding import embed_subjects
from analysis.engine.features import unit_rows

TERM_SHARE = 0.25
# A sentence encoder reads for the sense, and passes over names and jargon that word vectors keep.
_WORD_VECTOR_SHARE = 0.25

Vectors = NDArray[np.float32]


@dataclass(frozen=True)
class Content:
    """Rows of length 1 or 0. Two posts' similarity is the mean of both cosines, weighted by `TERM_SHARE`.

    `vectors` are centred, so that what every post says counts for nothing. `embeddings` point as they came,
    each stretched to fill a byte an axis. That quarters their room, and moves a cosine by about 0.001.
    """

    vectors: Vectors
    terms: sparse.csr_array
    embeddings: NDArray[np.int8]

    @classmethod
    def of(
        cls, embeddings: Vectors, counts: sparse.csr_array, word_vectors: Vectors | None = None
    ) -> "Content":
        """Centres the vectors that it is given, in place."""
        stepped = np.empty(embeddings.shape, np.int8)
        for span in spans(len(embeddings), 10_000):
            largest = np.abs(embeddings[span]).max(axis=1, keepdims=True)
            stepped[span] = np.rint(embeddings[span] * (127 / largest.clip(1e-12)))
        vectors = _centred(embeddings)
        if word_vectors is not None:
            weight = np.float32(_WORD_VECTOR_SHARE / (1 - _WORD_VECTOR_SHARE)) ** 0.5
            weighted = np.multiply(_centred(word_vectors), weight, out=word_vectors)
            vectors = to_unit_length(np.hstack([vectors, weighted]))
        terms = counts.sign()
        posts_with = np.bincount(terms.indices, minlength=terms.shape[1])
        terms.data *= (np.log((1 + len(vectors)) / (1 + posts_with)) + 1).astype(np.float32)[terms.indices]
        return cls(vectors, unit_rows(terms), stepped)

    def __len__(self) -> int:
        return len(self.vectors)

    def rows(self, chosen: NDArray[np.integer]) -> "Content":
        return Content(self.vectors[chosen], self.terms[chosen], self.embeddings[chosen])


def read_content(
    texts: Sequence[str], counts: sparse.csr_array, encoder: str, *, exclude: Sequence[str], **options: Any
) -> Content:
    """The content of texts with these counts of terms. `options` are those of `embed_subjects`."""

    @cache
    def word_vectors() -> Vectors | None:
        """They are English, and would part the languages that another encoder brings together."""
        is_english = hub_name(encoder) == hub_name(SENTENCE)
        return embed_subjects(texts, STATIC, exclude=exclude) if is_english else None

    embeddings = embed_subjects(texts, encoder, exclude=exclude, meanwhile=[word_vectors], **options)
    return Content.of(embeddings, counts, word_vectors())


def _centred(embeddings: Vectors) -> Vectors:
    worded = np.asarray(embeddings.any(axis=1))
    # One more than their number, or a few posts that all say the same would come to nothing.
    centre = (embeddings.sum(axis=0, dtype=np.float64) / (worded.sum() + 1)).astype(np.float32)
    return to_unit_length(np.subtract(embeddings, centre, out=embeddings, where=worded[:, None]))


def to_unit_length(vectors: Vectors) -> Vectors:
    """Scale rows in place. Rows of zeros stay so."""
    vectors /= np.maximum(np.sqrt(np.einsum("ij,ij->i", vectors, vectors)), 1e-12)[:, None]
    return vectors


def spans(length: int, size: int) -> Sequence[slice]:
    """Cut a range into pieces small enough to hold a dense product."""
    return [slice(start, start + size) for start in range(0, length, size)]
