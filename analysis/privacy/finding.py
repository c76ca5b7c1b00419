"""What an erasure has to take out of a project's posts. Nothing is written here."""

from collections import Counter
from collections.abc import Iterator
from copy import copy
from dataclasses import dataclass, field

import polars as pl

from analysis.privacy.models import Erasure
from annotation.datasets import storing
from annotation.datasets.models import Dataset, Post
from annotation.datasets.screening import pseudonymiser_of
from annotation.datasets.tombstones import Tombstones, is_retweet
from annotation.formats import record
from annotation.text.pseudonyms import bare
from topicsite.progress import Progress

BATCH = 5000


@dataclass
class Found:
    """`erased` and `cleaned` go by key. A cleaned post is another's, less what it said of them."""

    tombstones: Tombstones
    erased: dict[int, record.Post] = field(default_factory=dict)
    cleaned: dict[int, record.Post] = field(default_factory=dict)
    datasets: Counter[int] = field(default_factory=Counter)
    names: set[str] = field(default_factory=set)
    other_texts: set[str] = field(default_factory=set)
    other_urls: set[str] = field(default_factory=set)

    def erase(self, dataset_id: int, key: int, post: record.Post) -> None:
        self.erased[key] = post
        self.datasets[dataset_id] += 1
        self.tombstones.add_post(dataset_id, post)

    def is_erased(self, keys: pl.Series) -> pl.Series:
        return keys.is_in(pl.Series(list(self.erased), dtype=pl.Int64).implode())

    def touches(self, keys: pl.Series) -> bool:
        return keys.is_in(pl.Series([*self.erased, *self.cleaned], dtype=pl.Int64).implode()).any()

    @property
    def own_texts(self) -> list[str]:
        """A retweet's words are someone else's."""
        return [post.text for post in self.erased.values() if not is_retweet(post)]


def find(erasure: Erasure, datasets: list[Dataset], progress: Progress) -> Found:
    people = pseudonymiser_of(erasure.project_id)
    found = Found(Tombstones.of(erasure.project_id, people))
    if erasure.author:
        found.tombstones.add_author(erasure.author)
        found.names = {bare(erasure.author), people.name(erasure.author)}
    for dataset in datasets:
        # First what was asked for, since its retweets may stand anywhere, before it too.
        authors = dataset.posts.values_list("author", flat=True).distinct() if found.names else ()
        spellings = [author for author in authors if bare(author) in found.names]
        asked = dataset.posts.filter(author__in=spellings) | dataset.posts.filter(pk=erasure.post_key or 0)
        for key, post in storing.as_records(asked):
            found.erase(dataset.pk, key, post)

    for dataset_id, key, post in _others(found, datasets, progress):
        cleaned = copy(post)
        found.tombstones.clean(dataset_id, cleaned)
        if cleaned != post:
            found.cleaned[key] = cleaned
            found.datasets[dataset_id] += 1
        found.other_texts.add(cleaned.text)
        found.other_urls.update(cleaned.urls)
    return found


def _others(
    found: Found, datasets: list[Dataset], progress: Progress
) -> Iterator[tuple[int, int, record.Post]]:
    """The posts that stay. They come once every copy is known, since a reply may point at a copy."""
    total = 2 * max(1, Post.objects.filter(dataset__in=datasets).count())
    read = 0
    for is_first_pass in (True, False):
        for dataset in datasets:
            linked = _linked_retweets(found, dataset) if is_first_pass else set()
            for key, post in _posts(dataset):
                read += 1
                if not read % 1000:
                    progress("Looking for copies and mentions", read / total)
                if key in found.erased:
                    continue
                if not is_first_pass:
                    yield dataset.pk, key, post
                elif key in linked or found.tombstones.blocks(dataset.pk, post):
                    found.erase(dataset.pk, key, post)


def _linked_retweets(found: Found, dataset: Dataset) -> set[int]:
    """Only the snapshot knows the original of a retweet that came in another import."""
    posts = dataset.current.frame
    originals = posts["id"].filter(found.is_erased(posts["key"]))
    return set(posts.filter(pl.col("retweet_of").is_in(originals.implode()))["key"])


def _posts(dataset: Dataset) -> Iterator[tuple[int, record.Post]]:
    """In batches, so that no read stays open while progress is written."""
    keys = list(
        dataset.posts.filter(version__lte=dataset.version).order_by("pk").values_list("pk", flat=True)
    )
    for start in range(0, len(keys), BATCH):
        yield from storing.as_records(Post.objects.filter(pk__in=keys[start : start + BATCH]))
