"""A short vector for each post of a run, or of a version: what a request needs to find similar posts."""

from collections.abc import Sequence
from functools import cached_property, lru_cache
from typing import Any

import numpy as np
import polars as pl
from django.db import IntegrityError, transaction
from numpy.typing import NDArray

from analysis.runs.models import Origin, Run, Space
from analysis.runs.results import fitted
from annotation.datasets.caching import cached_by_files
from annotation.datasets.keys import ABSENT, Lookup, rows_of
from annotation.datasets.models import Version
from annotation.text.words import without_hashtags
from topicsite import files
from topicsite.jobs import lifecycle
from topicsite.jobs.models import Job

FEW = 3000
"""So many posts can be read within a request."""
_CHUNK = 8192

Floats = NDArray[np.float32]


class Vectors:
    """Of length 1 and centred, so unrelated posts have a cosine near 0. A post with no word has zeros."""

    def __init__(self, key: NDArray[np.int64], **reduction: NDArray[Any]) -> None:
        from analysis.engine.reduction import Reduction

        self.keys, self._reduction = pl.Series("key", key), Reduction(**reduction)
        self._codes, self._rows = self._reduction.codes, Lookup(self.keys)

    def of(self, keys: pl.Series) -> Floats:
        """A row for each key, of zeros for a post that is not among these."""
        rows = self._rows(keys)
        return self._codes[rows] * (self._scales[rows] * (rows != ABSENT))[:, None]

    def of_texts(self, texts: Sequence[str]) -> Floats:
        return self._reduction.of_texts(texts)

    def similarity(self, vectors: Floats) -> Floats:
        """Each post's cosine with one vector, (n_posts,), or with each of several, (n_posts, n_vectors)."""
        others = vectors.T.astype(np.float32)
        products = [self._codes[at : at + _CHUNK] @ others for at in range(0, len(self.keys), _CHUNK)]
        return (np.concatenate(products).T * self._scales).T

    def nearest(self, vector: Floats, count: int, among: pl.Series | None = None) -> pl.DataFrame:
        """The `key` and `similarity` of the most similar posts, nearest first. None is at a right angle."""
        posts = pl.DataFrame({"key": self.keys, "similarity": self.similarity(vector)})
        if among is not None:
            posts = posts.filter(Lookup(among)(self.keys) != ABSENT)
        best = posts.filter(pl.col("similarity") > 0).top_k(
            count, by=["similarity", "key"], reverse=[False, True]
        )
        return best.sort("similarity", "key", descending=[True, False])

    @cached_property
    def _scales(self) -> Floats:
        squares = np.einsum("ij,ij->i", self._codes, self._codes, dtype=np.int32)
        return (1 / np.sqrt(np.maximum(squares, 1))).astype(np.float32)


def vectors_of(source: Run | Version) -> Vectors | None:
    """None while many posts wait for their job, which `runs/preparing.html` shows given `space_of` them."""
    source = _root(source)
    is_few = source.post_count <= FEW
    space = Space.objects.filter(**_owner(source)).first() if is_few else space_of(source)
    if space and space.is_ready:
        return _stored(space.file)
    return _from_words(source, _owner(source)["version"]) if is_few else None


def space_of(source: Run | Version) -> Space:
    """Its job is queued if it never ran, or if what it made has since been erased or lost."""
    owner = _owner(source := _root(source))
    spaces, dataset = Space.objects.filter(**owner).select_related("job"), source.dataset
    if (space := spaces.first()) is None:
        title = f"Map of run {source.pk}" if owner["run"] else f"Similar posts in {dataset.name}"
        try:
            with transaction.atomic():
                job = lifecycle.submit("space", dataset.project, None, title)
                return Space.objects.create(dataset=dataset, job=job, **owner)
        except IntegrityError:  # Another request was first.
            return spaces.get()
    if space.job.is_done and not space.is_ready:
        with transaction.atomic():
            lifecycle.redo(Job.objects.filter(pk=space.job_id))
        return spaces.get()
    return space


def texts_of(source: Run | Version) -> tuple[NDArray[np.int64], list[str]]:
    """The posts' keys, and their texts less what a run masked."""
    if isinstance(source, Version):
        return source.frame["key"].to_numpy(), source.frame["text"].to_list()
    keys = fitted(source.file)["key"]
    texts = source.version.frame["text"].gather(rows_of(source.version, keys)).to_list()
    return keys.to_numpy(), without_hashtags(texts, source.mask) if source.mask else texts


def _root(source: Run | Version) -> Run | Version:
    """A recut has its source's posts, so it has the same vectors and map."""
    return (isinstance(source, Run) and source.origin == Origin.RECUT and source.shown_source) or source


def _owner(source: Run | Version) -> dict[str, Any]:
    is_run = isinstance(source, Run)
    return {"run": source if is_run else None, "version": getattr(source, "version", source)}


@lru_cache(maxsize=4)
def _stored(file: str) -> Vectors:
    return Vectors(**files.load_arrays(file, "key", "codes", "word_centre", "word_axes"))


@cached_by_files(8)
def _from_words(source: Run | Version, version: Version) -> Vectors:
    from analysis.engine.reduction import reduce

    keys, texts = texts_of(source)
    return Vectors(keys, **vars(reduce(texts)))
