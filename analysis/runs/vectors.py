"""A short vector for each post of a run, or of a version: what finds similar posts and draws the map."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any, TypeVar, cast

import numpy as np
import polars as pl
from django.db import IntegrityError, transaction
from numpy.typing import NDArray

from analysis.engine.encoders.catalogue import STATIC
from analysis.runs.models import Origin, Run, Space
from analysis.runs.results import fitted
from annotation.datasets.caching import cached_by_files
from annotation.datasets.keys import ABSENT, Lookup, is_among, rows_of
from annotation.datasets.models import Version
from annotation.datasets.preparing import FEW_BYTES
from annotation.text.column import Texts
from annotation.text.words import without_hashtags
from topicsite import files
from topicsite.jobs import lifecycle
from topicsite.jobs.models import Job
from topicsite.memory import kept

FEW = 3000
"""So many posts can be read within a request."""
_CHUNK = 8192

Floats = NDArray[np.float32]
Source = TypeVar("Source", bound=Run | Version)


class Vectors:
    """Of length 1 and centred, so unrelated posts have a cosine near 0. A post with no word has zeros."""

    def __init__(self, key: NDArray[np.int64], **reduction: NDArray[Any]) -> None:
        from analysis.engine.reduction import Reduction

        self.keys, self._reduction = pl.Series("key", key), Reduction(**reduction)
        self.codes, self._rows = self._reduction.codes, Lookup(self.keys)

    def of(self, keys: pl.Series) -> Floats:
        from analysis.engine.reduction import unit

        return unit(self.codes_of(keys))

    def codes_of(self, keys: pl.Series) -> NDArray[np.int8]:
        """A row for each key, of zeros for a post that is not among these."""
        codes = self.codes[rows := self._rows(keys)]
        codes[rows == ABSENT] = 0
        return codes

    def of_texts(self, texts: Sequence[str]) -> Floats:
        return self._reduction.of_texts(texts)

    def similarity(self, vectors: Floats) -> Floats:
        """Each post's cosine with one vector, (n_posts,), or with each of several, (n_posts, n_vectors)."""
        others = vectors.T.astype(np.float32)
        products = [self.codes[at : at + _CHUNK] @ others for at in range(0, len(self.keys), _CHUNK)]
        return (np.concatenate(products).T * self._scales).T

    def nearest(
        self, vector: Floats, count: int, among: pl.Series | None = None, *, distinct: bool = False
    ) -> pl.DataFrame:
        """The `key` and `similarity` of the most similar posts, nearest first. None is at a right angle.

        If `distinct`, the first of the posts that have one vector stands for all, with its `copies`.
        """
        posts = pl.DataFrame({"key": self.keys, "similarity": self.similarity(vector)})
        is_wanted = (posts["similarity"] > 0).to_numpy() & (among is None or is_among(self.keys, among))
        posts = posts.filter(is_wanted)
        if distinct:
            alike = posts.group_by(self._wordings.filter(is_wanted))
            posts = alike.agg(pl.all().first(), copies=pl.len() - 1).drop("wording")
        best = posts.top_k(count, by=["similarity", "key"], reverse=[False, True])
        return best.sort("similarity", "key", descending=[True, False])

    @cached_property
    def _wordings(self) -> pl.Series:
        """A hash of each post's codes. Polars' own would first copy them all into columns."""
        words = self.codes.view(np.int64)
        factors = np.random.default_rng(0).integers(2**63, size=words.shape[1]) | 1
        return pl.Series("wording", words @ factors)

    @cached_property
    def _scales(self) -> Floats:
        squares = np.einsum("ij,ij->i", self.codes, self.codes, dtype=np.int32)
        return (1 / np.sqrt(np.maximum(squares, 1))).astype(np.float32)


def vectors_of(source: Run | Version) -> Vectors | None:
    """None while many posts wait for their job, which `runs/preparing.html` shows given `space_of` them."""
    source = _root(source)
    if file := _file(source, is_needed=_is_much(source)):
        return _stored(file)
    return _from_words(source, _owner(source)["version"]) if not _is_much(source) else None


def points_of(run: Run) -> pl.DataFrame | None:
    """Each post's `key`, and its `x` and `y` on the map, in an order that chance set. None as above."""
    run = _root(run)
    if file := _file(run, is_needed=needs_job(run)):
        return _stored_points(file)
    return None if needs_job(run) else _points_from_words(run, run.version)


def needs_job(run: Run) -> bool:
    return _is_much(run) or (run.details.get("encoder") or STATIC) != STATIC


def _is_much(source: Run | Version) -> bool:
    if source.post_count > FEW:
        return True
    texts = _owner(source)["version"].frame["text"]
    return bool(texts.estimated_size() * source.post_count > FEW_BYTES * len(texts))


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


def texts_of(source: Run | Version) -> tuple[NDArray[np.int64], Texts]:
    """The posts' keys, and their texts less what a run masked."""
    if isinstance(source, Version):
        return source.frame["key"].to_numpy(), Texts(source.frame["text"])
    keys = fitted(source.file)["key"]
    texts = Texts(source.version.frame["text"].gather(rows_of(source.version, keys)))
    return keys.to_numpy(), without_hashtags(texts, source.mask) if source.mask else texts


def excluded_words(source: Run | Version) -> Sequence[str]:
    return source.details.get("term_settings", {}).get("exclude", ()) if isinstance(source, Run) else ()


def laid_out(run: Run, codes: NDArray[np.int8], **options: Any) -> NDArray[np.uint16]:
    """By the topics as they were fitted, so that no edit moves a post. `options` are those of `lay_out`."""
    from analysis.engine.layout import lay_out

    topics = fitted(run.file)["topic"]
    theme_of = dict(run.topics.exclude(theme=None).values_list("number", "theme"))
    themes = topics.replace_strict(theme_of, default=-1, return_dtype=pl.Int32)
    return lay_out(codes, topics.to_numpy(), themes.to_numpy(), **options)


def _file(source: Run | Version, is_needed: bool) -> str:
    space = space_of(source) if is_needed else Space.objects.filter(**_owner(source)).first()
    return space.file if space and space.is_ready else ""


def _root(source: Source) -> Source:
    """A recut has its source's posts, so it has the same vectors and map."""
    is_recut = isinstance(source, Run) and source.origin == Origin.RECUT
    return cast(Source, cast(Run, source).shown_source or source) if is_recut else source


def _owner(source: Run | Version) -> dict[str, Any]:
    is_run = isinstance(source, Run)
    return {"run": source if is_run else None, "version": getattr(source, "version", source)}


@kept(4)
def _stored(file: str) -> Vectors:
    return Vectors(**files.load_arrays(file, "key", "codes", "word_centre", "word_axes"))


@cached_by_files(8)
def _from_words(source: Run | Version, version: Version) -> Vectors:
    from analysis.engine.reduction import reduce

    keys, texts = texts_of(source)
    return Vectors(keys, **vars(reduce(texts, exclude=excluded_words(source))))


@kept(4)
def _stored_points(file: str) -> pl.DataFrame:
    return _shuffled(**files.load_arrays(file, "key", "points"))


@cached_by_files(8)
def _points_from_words(run: Run, version: Version) -> pl.DataFrame:
    vectors = _from_words(run, version)
    return _shuffled(vectors.keys.to_numpy(), laid_out(run, vectors.codes, threads=1))


def _shuffled(key: NDArray[np.int64], points: NDArray[np.uint16]) -> pl.DataFrame:
    posts = pl.DataFrame({"key": key, "x": points[:, 0], "y": points[:, 1]})
    return posts[np.random.default_rng(0).permutation(len(posts))]
