"""From posts to unit vectors, with each wording embedded once and kept."""

import hashlib
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Protocol, runtime_checkable

import numpy as np
import polars as pl
from numpy.typing import NDArray

from analysis.engine.corpus import ArrayCache, as_corpus
from analysis.engine.encoders import catalogue
from analysis.engine.encoders.wording import gists, sentences, statements
from annotation.text.column import Texts
from topicsite import batching
from topicsite.progress import Progress, part, silent

STAGE = "Embedding posts"
_TABLE_CHARACTERS = 2_000_000
# A transformer's passages, at four characters a token.
_MOST_READ = 2000
_SURELY_ONE_PASSAGE = 120

Vectors = NDArray[np.float32]
Table = NDArray[Any]
"""Rows of a wording's `key` and its `vector`, so that any subset of a dataset finds its own."""
Chores = Sequence[Callable[[], object]]


def embed(
    posts: Any,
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
    posts : texts, a frame with `text`, or a Corpus, whose `cache` then keeps the vectors.
    encoder : `sentence`, `multilingual`, `static`, a hub model's name or a folder.
    download : whether a model that is not on disk may be fetched.

    >>> embed(["Floods in Sydney", "https://example.org"], "static").any(axis=1)
    array([ True, False])
    """
    corpus = as_corpus(posts)
    return _embedded(sentences(corpus.texts), encoder, False, corpus.cache, download, threads, progress)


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
    meanwhile: Chores = (),
) -> Vectors:
    """As `embed`, for topics: from content words alone, which is twice as fast, unless `whole`.

    `meanwhile` has what may be done, once or more, while other processes embed.
    """
    worded = (statements if whole else gists)(texts, exclude)
    return _embedded(worded, encoder, not whole, cache, download, threads, progress, meanwhile)


@dataclass(frozen=True)
class Encoding:
    """All that a vector depends on besides its text, and whether a host may fetch the model."""

    encoder: str
    revision: str | None
    abridged: bool
    download: bool

    @classmethod
    def of(cls, encoder: str, abridged: bool, download: bool, progress: Progress = silent) -> "Encoding":
        if not catalogue.is_on_disk(encoder):
            catalogue.model_folder(encoder, download, progress)
        return cls(encoder, catalogue.revision(encoder), abridged, download)

    @cached_property
    def name(self) -> str:
        return "embeddings-" + _digest(f"{self.encoder} {self.revision} {self.abridged}".encode()).hex()

    def cost(self, text: str) -> int:
        """For a transformer, in characters."""
        return min(batching.text_size(text), _MOST_READ)

    def keys(self, texts: Sequence[str]) -> NDArray[np.bytes_]:
        # Tables of version 0.1 hold a transformer's reading of a long text's beginning alone.
        mark = b"" if self.encoder == catalogue.STATIC else b"passages"
        encoded = map(str.encode, texts)
        digests = (_digest(text, mark if len(text) > _SURELY_ONE_PASSAGE else b"") for text in encoded)
        return np.fromiter(digests, "S16", len(texts))

    def table(self, texts: Sequence[str], threads: int | None, progress: Progress) -> Table:
        vectors = self._encoded(texts, threads, progress)
        lengths = np.sqrt(np.einsum("ij,ij->i", vectors, vectors))
        lengths[np.array([not text for text in texts], bool) | (lengths == 0)] = np.inf
        vectors /= lengths[:, None]
        table = np.empty(len(texts), [("key", "S16"), ("vector", np.float32, vectors.shape[1:])])
        table["key"], table["vector"] = self.keys(texts), vectors
        return table

    def unload(self) -> None:
        """Free the model, which stays loaded from one table to the next."""
        if self.encoder != catalogue.STATIC:
            from analysis.engine.encoders import sentence

            sentence.model_in.cache_clear()

    def _encoded(self, texts: Sequence[str], threads: int | None, progress: Progress) -> Vectors:
        if self.encoder == catalogue.STATIC:
            from analysis.engine.encoders import static

            return static.encode(texts, progress)
        from analysis.engine.encoders import sentence

        model = sentence.model_in(catalogue.model_folder(self.encoder), self.revision)
        return model.encode(texts, self.abridged, threads, progress)


@runtime_checkable
class VectorStore(Protocol):
    """A cache that keeps many tables under one name, and may have other processes make them."""

    def tables(self, name: str) -> Iterable[Table]: ...

    def add(self, name: str, table: Table) -> None: ...

    def share(
        self,
        encoding: Encoding,
        texts: Sequence[str],
        is_missing: NDArray[np.bool_],
        progress: Progress,
        meanwhile: Chores,
    ) -> bool:
        """Whether it has had tables added for the missing texts."""


class _OneTable:
    """Any other cache, or none."""

    def __init__(self, cache: ArrayCache | None) -> None:
        self.cache = cache

    def tables(self, name: str) -> list[Table]:
        return [] if self.cache is None or (table := self.cache.get(name)) is None else [table]

    def add(self, name: str, table: Table) -> None:
        if self.cache is not None:
            self.cache.put(name, np.concatenate([*self.tables(name), table]))

    def share(self, *needs: Any) -> bool:
        return False


class _Gathering:
    """The vectors of posts, filled in from one table after another, so that none is held twice."""

    def __init__(self, worded: pl.Series, encoding: Encoding) -> None:
        self._wording_of = worded.rank("dense").to_numpy().astype(np.intp) - 1
        self._first_posts = np.unique(self._wording_of, return_index=True)[1]
        self.texts = Texts(worded).take(self._first_posts)
        keys = encoding.keys(self.texts)
        self._order = np.argsort(keys)
        self._keys, self.is_missing = keys[self._order], np.ones(len(keys), bool)
        self._vectors: Vectors | None = None

    def take(self, tables: Iterable[Table]) -> None:
        for table in tables:
            if self._vectors is None:
                self._vectors = np.empty((len(self._wording_of), *table["vector"].shape[1:]), np.float32)
            if self.is_missing.any():
                places = np.searchsorted(self._keys, table["key"]).clip(max=len(self._keys) - 1)
                is_wanted = self._keys[places] == table["key"]
                wordings = self._order[places[is_wanted]]
                self._vectors[self._first_posts[wordings]] = table["vector"][is_wanted]
                self.is_missing[wordings] = False
            if not self.is_missing.any():
                return

    def vectors(self) -> Vectors:
        assert self._vectors is not None
        firsts = self._first_posts[self._wording_of]
        repeats = np.flatnonzero(firsts != np.arange(len(firsts)))
        for some in np.array_split(repeats, len(repeats) // 20_000 + 1):
            self._vectors[some] = self._vectors[firsts[some]]
        return self._vectors


def _embedded(
    worded: pl.Series,
    encoder: str,
    abridged: bool,
    cache: ArrayCache | None,
    download: bool,
    threads: int | None,
    progress: Progress,
    meanwhile: Chores = (),
) -> Vectors:
    start = 0 if catalogue.is_on_disk(encoder) else 0.5
    encoding = Encoding.of(encoder, abridged, download, part(progress, 0, start))
    progress, store = part(progress, start, 1), cache if isinstance(cache, VectorStore) else _OneTable(cache)
    try:
        if worded.is_empty():
            return encoding.table([], threads, progress)["vector"].copy()
        found = _Gathering(worded, encoding)
        found.take(store.tables(encoding.name))
        # Again if the shards were another job's, which was cancelled.
        for _ in range(3):
            if not (
                found.is_missing.any()
                and store.share(encoding, found.texts, found.is_missing, progress, meanwhile)
            ):
                break
            found.take(store.tables(encoding.name))
        missing, done = found.texts.take(np.flatnonzero(found.is_missing)), 0
        for texts in batching.of_texts(missing, _TABLE_CHARACTERS):
            span = part(progress, done / len(missing), (done := done + len(texts)) / len(missing))
            store.add(encoding.name, table := encoding.table(texts, threads, span))
            found.take([table])
        return found.vectors()
    finally:
        encoding.unload()


def _digest(content: bytes, mark: bytes = b"") -> bytes:
    return hashlib.blake2b(content, digest_size=16, person=mark).digest()
