"""A dataset's posts as the engine takes them, kept between the jobs of one process."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import nullcontext
from functools import lru_cache
from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl
from django.db import transaction
from numpy.typing import NDArray

from analysis.runs import caching
from analysis.runs.models import CachedArray
from annotation.datasets.clustering import thread_groups
from annotation.datasets.keys import rows_of
from annotation.datasets.models import Dataset, Version
from annotation.datasets.selection import Selection
from annotation.text import budget
from annotation.text.column import as_column
from annotation.text.entities import hashtag_keys
from topicsite import files, memory
from topicsite.jobs.work import current_work
from topicsite.progress import Progress

if TYPE_CHECKING:
    from analysis.engine.corpus import Corpus
    from analysis.engine.encoders.embedding import Encoding

MOST_BYTES_KEPT = 64_000_000
KEYWORD_SAMPLE = 5000


class StoredArrays:
    """A dataset's `ArrayCache` and `VectorStore`, in the site's storage, where every worker finds it."""

    def __init__(self, dataset: Dataset) -> None:
        self.dataset = dataset

    def get(self, name: str) -> NDArray[Any] | None:
        stored = self.dataset.cached_arrays.filter(name=name).first()
        return caching.load(stored.file) if stored else None

    def put(self, name: str, array: NDArray[Any]) -> None:
        file = caching.save(self.dataset, array)
        with transaction.atomic():
            rows = CachedArray.objects.select_for_update()
            stored, _ = rows.get_or_create(dataset=self.dataset, name=name, defaults={"file": file})
            rows.filter(pk=stored.pk).update(file=file)
        if stored.file != file:
            files.delete(stored.file)

    def tables(self, name: str) -> Iterator[NDArray[Any]]:
        for stored in self.dataset.cached_arrays.filter(name__startswith=name).order_by("pk"):
            if (table := caching.load(stored.file)) is not None:
                yield table

    def add(self, name: str, table: NDArray[Any]) -> None:
        file, work = caching.save(self.dataset, table), current_work.get()
        with files.deleted_on_failure(file), work.writing() if work else nullcontext():
            caching.add_table(self.dataset, name, file)

    def share(
        self,
        encoding: "Encoding",
        texts: Sequence[str],
        is_missing: NDArray[np.bool_],
        progress: Progress,
        meanwhile: Sequence[Callable[[], object]],
    ) -> bool:
        from analysis.runs.sharding import spread

        work = current_work.get()
        return work is not None and spread(
            work, self.dataset, encoding, texts, is_missing, progress, meanwhile
        )


def corpus_of(selection: Selection, mask: Iterable[str] = ()) -> "Corpus":
    """The selected posts, in their order, with no label and no masked hashtag."""
    return _corpus(selection, tuple(hashtag_keys(mask)))


def forget_if_large(corpus: "Corpus") -> None:
    """With all that was made of it, it would take several times its texts' room from the next job."""
    if as_column(corpus.texts).estimated_size() > MOST_BYTES_KEPT:
        _corpus.cache_clear()
        memory.forget_the_largest()


def corpus_with(
    version: Version, keys: pl.Series, mask: Iterable[str], longest: int | None = None
) -> "Corpus":
    """Like `corpus_of`, for these posts in this order, and with at most `longest` characters of each."""
    posts = version.frame[rows_of(version, keys)]
    corpus = beginnings(posts, posts["text"].str.head(longest)) if longest else unlabelled(posts)
    corpus.cache = StoredArrays(version.dataset)
    return corpus.masked(tags) if (tags := hashtag_keys(mask)) else corpus


@lru_cache(maxsize=64)
def keywords_of(selection: Selection) -> dict[str, float]:
    """The terms and people that most posts hold, with their shares in an even sample of the posts."""
    from analysis.engine.features import features_of

    posts = selection.posts
    if posts.is_empty():
        return {}
    length = int(posts["text"].estimated_size())
    step = max(1, len(posts) // KEYWORD_SAMPLE, length // budget.CHARACTERS)
    return features_of(unlabelled(posts.gather_every(step)), quick=True).common


def groups_of(version: Version) -> pl.DataFrame:
    """Each post's `key` and `group`. A thread, its retweets and their copies are one group."""
    return version.frame.select("key", group=pl.Series(thread_groups(version), dtype=pl.Int64))


def unlabelled(posts: pl.DataFrame) -> "Corpus":
    """Rows of a version's frame as a Corpus with no cache."""
    from analysis.engine.corpus import Corpus

    return Corpus.from_frame(posts.drop("label"))


def beginnings(posts: pl.DataFrame, texts: pl.Series) -> "Corpus":
    """For work on words alone: the posts with these shorter texts, and none of their many mentions."""
    return unlabelled(posts.with_columns(texts, pl.col("mentions").list.head(0)))


@lru_cache(maxsize=2)
def _corpus(selection: Selection, mask: tuple[str, ...]) -> "Corpus":
    corpus = unlabelled(selection.posts)
    corpus.cache = StoredArrays(selection.version.dataset)
    return corpus.masked(mask) if mask else corpus
