"""From posts to unit vectors, with each wording embedded once and kept."""

import hashlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np
import polars as pl
from numpy.typing import NDArray

from analysis.engine.corpus import ArrayCache, Corpus
from analysis.engine.encoders import catalogue
from analysis.engine.encoders.wording import gists, sentences, statements
from topicsite.progress import Progress, part, silent

Vectors = NDArray[np.float32]


def embed(
    posts: Corpus | Sequence[str],
    encoder: str = catalogue.SENTENCE,
    *,
    download: bool = False,
    threads: int | None = None,
    progress: Progress = silent,
) -> Vectors:
    """A float32 vector of length 1 for each post, or of zeros for a post with no word.

    A post's vector depends on its text and the encoder alone: not on the other posts, nor on `threads`.

    Parameters
    ----------
    posts : texts, or a Corpus, whose `cache` then keeps the vectors.
    encoder : `sentence`, `multilingual`, `static`, a hub model's name or a folder.
    download : whether a model that is not on disk may be fetched.

    >>> embed(["Floods in Sydney", "https://example.org"], "static").any(axis=1)
    array([ True, False])
    """
    texts, cache = (posts.texts, posts.cache) if isinstance(posts, Corpus) else (posts, None)
    return _Encoding(encoder, download, threads, progress, abridged=False).of(sentences(texts), cache)


def embed_subjects(
    texts: Sequence[str],
    encoder: str,
    *,
    exclude: Sequence[str] = (),
    whole: bool = False,
    cache: ArrayCache | None = None,
    download: bool = False,
    threads: int | None = None,
    progress: Progress = silent,
) -> Vectors:
    """As `embed`, for topics: from content words alone, which is twice as fast, unless `whole`."""
    worded = (statements if whole else gists)(texts, exclude)
    return _Encoding(encoder, download, threads, progress, abridged=not whole).of(worded, cache)


@dataclass(frozen=True)
class _Encoding:
    encoder: str
    download: bool
    threads: int | None
    progress: Progress
    abridged: bool

    def of(self, worded: pl.Series, cache: ArrayCache | None) -> Vectors:
        if not catalogue.is_on_disk(self.encoder):
            catalogue.model_folder(self.encoder, self.download, part(self.progress, 0, 0.5))
            self = replace(self, progress=part(self.progress, 0.5, 1))
        distinct = worded.unique().sort().to_list()
        if cache is None:
            vectors = self._unit_vectors(distinct)
        else:
            name = _digest(f"{self.encoder} {catalogue.revision(self.encoder)} {self.abridged}").hex()
            vectors = _through(cache, f"embeddings-{name}", distinct, self._unit_vectors)
        return vectors[worded.rank("dense").to_numpy().astype(np.intp) - 1]

    def _unit_vectors(self, texts: list[str]) -> Vectors:
        vectors = self._encoded(texts)
        lengths = np.sqrt(np.einsum("ij,ij->i", vectors, vectors))
        lengths[np.array([not text for text in texts], bool) | (lengths == 0)] = np.inf
        vectors /= lengths[:, None]
        return vectors

    def _encoded(self, texts: list[str]) -> Vectors:
        if self.encoder == catalogue.STATIC:
            from analysis.engine.encoders import static

            return static.encode(texts, self.progress)
        from analysis.engine.encoders import sentence

        folder = catalogue.model_folder(self.encoder)
        return sentence.encode(texts, folder, self.abridged, self.threads, self.progress)


def _through(
    cache: ArrayCache, name: str, texts: list[str], encode: Callable[[list[str]], Vectors]
) -> Vectors:
    """Keep one table an encoder, by a hash of the wording, so that any subset of a dataset finds its rows."""
    keys = np.array([_digest(text) for text in texts], "S16")
    table = cache.get(name)
    missing = np.arange(len(keys)) if table is None else np.flatnonzero(~np.isin(keys, table["key"]))
    if table is None or len(missing):
        vectors = encode([texts[row] for row in missing])
        added = np.empty(len(missing), [("key", "S16"), ("vector", np.float32, vectors.shape[1:])])
        added["key"], added["vector"] = keys[missing], vectors
        del vectors
        table = added if table is None else np.concatenate([table, added])
        cache.put(name, table)
    order = np.argsort(table["key"])
    return table["vector"][order[np.searchsorted(table["key"][order], keys)]]


def _digest(text: str) -> bytes:
    return hashlib.blake2b(text.encode(), digest_size=16).digest()
