"""A short vector for each post, and the way from a typed sentence to the same space."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from analysis.engine.encoders.catalogue import SENTENCE, STATIC, hub_name, is_on_disk, revision
from analysis.engine.encoders.embedding import Vectors, embed_subjects
from annotation.text.column import Texts
from topicsite.progress import Progress, silent

WIDTH = 128
_SAMPLE = 10_000
_CHUNK = 20_000
_RIDGE = 0.1


@dataclass(frozen=True)
class Reduction:
    """
    Attributes
    ----------
    codes : (n_posts, WIDTH) each post's direction, a byte an axis. Zeros for a post with no word.
    word_centre, word_axes : take a text's static vector to the space, so that it needs no transformer.
    """

    codes: NDArray[np.int8]
    word_centre: Vectors
    word_axes: Vectors

    def of_texts(self, texts: Sequence[str]) -> Vectors:
        """A unit vector for each text, or zeros for one with no word."""
        return unit(_centred(embed_subjects(texts, STATIC), self.word_centre) @ self.word_axes)


def reduce(
    texts: Sequence[str],
    senses: Vectors | None = None,
    *,
    word_share: float = 1.0,
    exclude: Sequence[str] = (),
    progress: Progress = silent,
) -> Reduction:
    """The main axes of the texts' static vectors, which have `word_share` of the say beside `senses`."""

    listed = Texts(texts)

    def words_of(rows: NDArray[np.intp]) -> Vectors:
        return embed_subjects(listed.take(rows), STATIC, exclude=exclude)

    def joined(rows: NDArray[np.intp], words: Vectors) -> Vectors:
        if senses is None:
            return words
        sense = _centred(senses[rows], _centre(senses[sample]))
        return np.hstack([words * word_share**0.5, sense * (1 - word_share) ** 0.5])

    sample, rest = np.split(np.random.default_rng(0).permutation(len(texts)), [_SAMPLE])
    words = words_of(sample)
    word_centre = _centre(words)
    words = _centred(words, word_centre)
    whole = joined(sample, words)
    axes = _main_axes(whole)
    codes, word_axes = np.zeros((len(texts), WIDTH), np.int8), axes
    codes[sample] = _coded(whole @ axes)
    if senses is not None:
        spread = words.T @ words + _RIDGE * np.eye(len(word_centre), dtype=np.float32)
        word_axes = np.linalg.solve(spread, words.T @ whole @ axes).astype(np.float32)
    for start in range(0, len(rest), _CHUNK):
        progress("Reading posts", start / len(rest))
        rows = rest[start : start + _CHUNK]
        codes[rows] = _coded(joined(rows, _centred(words_of(rows), word_centre)) @ axes)
    return Reduction(codes, word_centre, word_axes)


def codes_of(vectors: Vectors) -> NDArray[np.int8]:
    """The `codes` of posts that have their own vectors, made with no encoder."""
    centred = _centred(vectors, _centre(vectors))
    return _coded(centred @ _main_axes(centred[:: len(centred) // _SAMPLE + 1]))


def as_read_by(details: Mapping[str, Any], texts: Sequence[str], **options: Any) -> dict[str, Any]:
    """What makes `reduce` read the texts as a fit with these details did, if its encoder is still here.

    `options` are those of `embed_subjects`.
    """
    exclude = details.get("term_settings", {}).get("exclude", ())
    encoder = details.get("encoder") or STATIC
    if encoder == STATIC or not is_on_disk(encoder) or revision(encoder) != details.get("encoder_revision"):
        return {"exclude": exclude}
    senses = embed_subjects(
        texts, encoder, exclude=exclude, whole=details.get("read_whole", False), **options
    )
    # The word vectors are English, and would part the languages that another encoder brings together.
    is_english = hub_name(encoder) == hub_name(SENTENCE)
    return {"exclude": exclude, "senses": senses, "word_share": 0.25 if is_english else 0.0}


def unit(vectors: NDArray[np.number]) -> Vectors:
    """A copy with rows of length 1. Rows of zeros stay so."""
    rows = vectors.astype(np.float32)
    rows /= np.maximum(np.sqrt(np.einsum("ij,ij->i", rows, rows)), 1e-12)[:, None]
    return rows


def _main_axes(vectors: Vectors) -> Vectors:
    return np.linalg.eigh(vectors.T @ vectors)[1][:, : -WIDTH - 1 : -1].copy()


def _centre(vectors: Vectors) -> Vectors:
    # One more than their number, or a few posts that all say the same would come to nothing.
    return vectors.sum(axis=0) / np.float32(vectors.any(axis=1).sum() + 1)


def _centred(vectors: Vectors, centre: Vectors) -> Vectors:
    return unit((vectors - centre) * vectors.any(axis=1, keepdims=True))


def _coded(vectors: Vectors) -> NDArray[np.int8]:
    return np.rint(vectors * 127 / np.maximum(np.abs(vectors).max(axis=1, keepdims=True), 1e-12)).astype("i1")
