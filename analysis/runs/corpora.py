"""A dataset's posts as the engine takes them, kept between the jobs of one process."""

import hashlib
import tempfile
from collections.abc import Iterable, Mapping
from functools import lru_cache
from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl
from django.db import transaction
from numpy.typing import NDArray

from analysis.runs.models import CachedArray, as_mask
from annotation.datasets.filtering import filtered
from annotation.datasets.models import Dataset, Version
from topicsite import files

if TYPE_CHECKING:
    from analysis.engine.corpus import Corpus

KEYWORD_SAMPLE = 5000


class StoredArrays:
    """A dataset's `ArrayCache`, in the site's storage, so that every worker finds what one has made."""

    def __init__(self, dataset: Dataset) -> None:
        self.dataset = dataset

    def get(self, name: str) -> NDArray[Any] | None:
        stored = self.dataset.cached_arrays.filter(name=name).first()
        try:
            # Not mapped: on Windows, an erasure could not delete the file while a worker had it.
            return np.load(files.local_path(stored.file), allow_pickle=False) if stored else None
        except FileNotFoundError:  # Another worker has just replaced it.
            return None

    def put(self, name: str, array: NDArray[Any]) -> None:
        with tempfile.TemporaryFile() as draft:
            np.save(draft, array, allow_pickle=False)
            file = files.save(f"{self.dataset.folder}/cache", "array.npy", draft)
        with transaction.atomic():
            rows = CachedArray.objects.select_for_update()
            stored, _ = rows.get_or_create(dataset=self.dataset, name=name, defaults={"file": file})
            rows.filter(pk=stored.pk).update(file=file)
        if stored.file != file:
            files.delete(stored.file)


def corpus_of(
    version: Version, filter: Mapping[str, str] | None = None, mask: Iterable[str] = ()
) -> "Corpus":
    """The rows of `filtered(version, filter)`, in that order, with no label and no masked hashtag."""
    return _corpus(version, version.posts_file, _frozen(filter), tuple(as_mask(mask)))


def keywords_of(version: Version, filter: Mapping[str, str]) -> dict[str, float]:
    """The terms and people that most posts hold, with their shares in an even sample of the posts."""
    return _keywords(version, version.posts_file, _frozen(filter))


def groups_of(version: Version) -> pl.DataFrame:
    """Each post's `key` and `group`. A thread, its retweets and their copies are one group."""
    cache = StoredArrays(version.dataset)
    name = f"groups-{hashlib.sha256(version.posts_file.encode()).hexdigest()}"
    pairs = cache.get(name)
    if pairs is None:
        pairs = np.stack([version.frame["key"].to_numpy(), corpus_of(version).groups()])
        cache.put(name, pairs)
    return pl.DataFrame({"key": np.array(pairs[0]), "group": np.array(pairs[1])})


def unlabelled(posts: pl.DataFrame) -> "Corpus":
    """Rows of a version's frame as a Corpus with no cache."""
    from analysis.engine.corpus import Corpus

    return Corpus.from_frame(posts.drop("label"))


def _frozen(filter: Mapping[str, str] | None) -> tuple[tuple[str, str], ...]:
    return tuple(sorted((filter or {}).items()))


# `_file` is in these keys because an erasure gives a version another one.
@lru_cache(maxsize=2)
def _corpus(
    version: Version, _file: str, filter: tuple[tuple[str, str], ...], mask: tuple[str, ...]
) -> "Corpus":
    corpus = unlabelled(filtered(version, dict(filter)))
    corpus.cache = StoredArrays(version.dataset)
    return corpus.masked(mask) if mask else corpus


@lru_cache(maxsize=64)
def _keywords(version: Version, _file: str, filter: tuple[tuple[str, str], ...]) -> dict[str, float]:
    from analysis.engine.features import features_of

    posts = filtered(version, dict(filter))
    if posts.is_empty():
        return {}
    return features_of(unlabelled(posts.gather_every(max(1, len(posts) // KEYWORD_SAMPLE)))).common
