"""What both classifiers share: how they read posts, and a fitted model as plain arrays."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, fields, replace
from typing import Any, Self

import numpy as np
import orjson
import polars as pl
from numpy.typing import ArrayLike, NDArray
from scipy import sparse

from analysis.engine.classifiers.bags import Bag, Weighting
from analysis.engine.corpus import Corpus, as_corpus
from annotation.frames import text_column
from topicsite.errors import InputError
from topicsite.progress import Progress, part, silent

Scores = NDArray[np.float32]
Labels = Sequence[str | None] | NDArray[Any] | pl.Series


@dataclass(frozen=True, eq=False)
class Reading:
    """Posts as one classifier reads them. Nothing here is learned, so many fits can share it.

    Attributes
    ----------
    bag : each post's words.
    vectors : (n_posts, n_dimensions) embeddings, with no column for a classifier that uses none.
    copies : a number for each post, shared by copies of a text.
    groups : a number for each post, shared by copies, retweets and threads.
    memo : what was worked out from these posts with no label, for the next fit.
    """

    bag: Bag
    vectors: NDArray[np.float32]
    copies: NDArray[np.integer]
    groups: NDArray[np.integer]
    memo: dict[Any, Any] = field(default_factory=dict, init=False, repr=False)

    def __len__(self) -> int:
        return len(self.vectors)

    def take(self, rows: ArrayLike) -> "Reading":
        at = np.asarray(rows)
        bag = Bag(self.bag.counts[at], self.bag.words)
        return Reading(bag, self.vectors[at], self.copies[at], self.groups[at])

    def grouped(self, groups: NDArray[np.integer]) -> "Reading":
        """With groups found among more posts, where a thread can run through posts that are not here."""
        return replace(self, groups=groups)

    def with_pages(self, links: sparse.csr_array) -> "Reading":
        """Of a reading of posts and then pages: the posts, each joined with the pages that it links to.

        `links` is (n_posts, n_pages). Words add up; a post's embedding weighs as much as its pages' together.
        """
        posts = links.shape[0]
        counts = self.bag.counts[:posts] + links @ self.bag.counts[posts:]
        vectors = unit(self.vectors[:posts] + unit(links @ self.vectors[posts:]))
        return Reading(Bag(counts, self.bag.words), vectors, self.copies[:posts], self.groups[:posts])


@dataclass(frozen=True, eq=False)
class Prediction:
    """For each post: its label's place in `classes_`, a confidence from 0 to 1, and each class's share."""

    places: NDArray[np.intp]
    confidence: NDArray[np.float32]
    shares: Scores


@dataclass(eq=False)
class Classifier(ABC):
    """Takes texts, `Post`s, a frame with a `text` column, a Corpus, or what `read` made of one."""

    classes_: list[str] = field(init=False, repr=False)
    weighting_: Weighting = field(init=False, repr=False)
    arrays_: dict[str, NDArray[np.float32]] = field(init=False, repr=False)

    def read(self, posts: Any, progress: Progress = silent) -> Reading:
        return posts if isinstance(posts, Reading) else self._read(posts, progress)

    def fit(self, posts: Any, labels: Labels | None = None, progress: Progress = silent) -> Self:
        """Learn from the posts that have a label. One that is None, NaN or "" is no label."""
        given = None if labels is None else text_column("label", labels)
        seen = [] if given is None else given.unique().to_list()
        self.classes_ = sorted({*seen, *self._named()} - {""})
        if len(self.classes_) < 2:
            found = f"every one has the label “{self.classes_[0]}”" if self.classes_ else "none has a label"
            raise InputError(f"A classifier needs training posts of two labels or more, but {found}.")
        reading = self.read(posts, part(progress, 0, 0.6))
        self._fit(reading, places_of(given, self.classes_, len(reading)), part(progress, 0.6, 1))
        return self

    def predict(self, posts: Any, progress: Progress = silent) -> list[str]:
        return pl.Series(self.classes_).gather(self.prediction(posts, progress).places).to_list()

    def prediction(self, posts: Any, progress: Progress = silent) -> Prediction:
        return self._predict(self.read(posts, progress))

    def score(self, posts: Any, labels: Labels) -> float:
        """The share of the labelled posts that it gets right."""
        gold = text_column("label", labels)
        return float(np.mean((gold == pl.Series(self.predict(posts))).filter(gold != "").to_numpy()))

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        return {each.name: getattr(self, each.name) for each in fields(self) if each.init}

    def set_params(self, **params: Any) -> Self:
        vars(self).update(replace(self, **params).get_params())
        return self

    def __sklearn_tags__(self) -> Any:
        from sklearn.utils import ClassifierTags, Tags, TargetTags

        return Tags("classifier", TargetTags(required=True), classifier_tags=ClassifierTags())

    def to_arrays(self) -> dict[str, NDArray[Any]]:
        """All that was learned, to store with no pickle. `restore` takes it back."""
        return self.arrays_ | {
            "classes": _packed(pl.Series(self.classes_)),
            "words": _packed(self.weighting_.words),
            "idf": self.weighting_.idf,
        }

    def restore(self, arrays: dict[str, NDArray[Any]]) -> Self:
        self.arrays_ = dict(arrays)
        self.classes_ = _unpacked(self.arrays_.pop("classes")).to_list()
        self.weighting_ = Weighting(_unpacked(self.arrays_.pop("words")), self.arrays_.pop("idf"))
        return self

    def _named(self) -> Iterable[str]:
        """The labels that it can give with no post that has them."""
        return ()

    @abstractmethod
    def _read(self, posts: Any, progress: Progress) -> Reading: ...

    @abstractmethod
    def _fit(self, reading: Reading, places: NDArray[np.intp], progress: Progress) -> None:
        """`places` has -1 for a post with no label."""

    @abstractmethod
    def _predict(self, reading: Reading) -> Prediction: ...


def places_of(labels: pl.Series | None, classes: list[str], count: int) -> NDArray[np.intp]:
    """Each of so many posts' place in `classes`, or -1."""
    if labels is None:
        return np.full(count, -1, np.intp)
    if len(labels) != count:
        raise InputError(f"There are {count:,} posts, but {len(labels):,} labels.")
    return labels.cast(pl.Enum(["", *classes])).to_physical().to_numpy().astype(np.intp) - 1


def texts_of(posts: Any) -> list[str]:
    """Only the texts, which spares a plain list the language detection that a Corpus brings."""
    if isinstance(posts, list) and set(map(type, posts)) == {str}:
        return posts
    corpus: Corpus = as_corpus(posts)
    return list(corpus.texts)


def unit(vectors: NDArray[np.float32]) -> NDArray[np.float32]:
    lengths = np.sqrt(np.einsum("ij,ij->i", vectors, vectors))
    return np.divide(vectors, np.where(lengths > 0, lengths, 1)[:, None])


def _packed(words: pl.Series) -> NDArray[np.uint8]:
    # An array of strings would pad every word to the length of the longest.
    return np.frombuffer(orjson.dumps(words.to_list()), np.uint8)


def _unpacked(packed: NDArray[Any]) -> pl.Series:
    return pl.Series(orjson.loads(packed.tobytes()), dtype=pl.String)
