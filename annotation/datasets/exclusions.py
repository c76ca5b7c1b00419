"""Which of a version's posts are excluded: today, or when something was made from them."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import cached_property, partial
from itertools import groupby
from operator import attrgetter

import numpy as np
import polars as pl
from django.db import IntegrityError, transaction
from django.utils.module_loading import import_string
from numpy.typing import NDArray

from annotation.datasets.keys import rows_of
from annotation.datasets.models import Dataset, Exclusion, PostList, Version
from topicsite import files
from topicsite.errors import InputError
from topicsite.memory import kept

Mask = NDArray[np.bool_]


class Excluded:
    """The posts of some lists. Equal ones hold the same posts, so one can be a cache's key."""

    def __init__(self, version: Version, lists: Sequence[PostList] = ()) -> None:
        self.version, self.lists = version, lists
        self._identity = version.posts_file, *(each.file for each in lists)

    @classmethod
    def today(cls, version: Version) -> "Excluded":
        held = PostList.objects.filter(
            dataset=version.dataset_id, exclusion__isnull=False, exclusion__lifted_at=None
        )
        rows = held.select_related("exclusion").order_by("exclusion", "version")
        return cls(
            version, [list_for(version, list(own)) for _, own in groupby(rows, attrgetter("exclusion"))]
        )

    @classmethod
    def recorded(cls, version: Version, keys: Iterable[int]) -> "Excluded":
        lists = PostList.objects.filter(dataset=version.dataset_id, pk__in=list(keys))
        return cls(version, list(lists.order_by("exclusion")))

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Excluded) and self._identity == other._identity

    def __hash__(self) -> int:
        return hash(self._identity)

    @cached_property
    def mask(self) -> Mask:
        """For each row of the version's frame. Do not change it."""
        return _union(self)

    @property
    def count(self) -> int:
        return int(self.mask.sum()) if self.lists else 0

    def holds(self, keys: pl.Series) -> Mask:
        return np.append(self.mask, False)[rows_of(self.version, keys)]

    def without(self, posts: pl.DataFrame) -> pl.DataFrame:
        """The rows of a frame whose `key` is not that of an excluded post."""
        return posts.filter(~self.holds(posts["key"])) if self.lists else posts


@kept(32)
def _union(excluded: Excluded) -> Mask:
    mask = np.zeros(excluded.version.post_count, bool)
    for each in excluded.lists:
        mask |= mask_of(excluded.version, each.keys)
    return mask


def mask_of(version: Version, keys: pl.Series) -> Mask:
    mask = np.zeros(version.post_count + 1, bool)
    mask[rows_of(version, keys)] = True
    return mask[:-1]


def list_for(version: Version, lists: Sequence[PostList]) -> PostList:
    """Of one exclusion's lists, oldest first. A rule gets one for each later version that is used."""
    found = next((each for each in reversed(lists) if each.version <= version.number), lists[0])
    exclusion = found.exclusion
    if not (exclusion and exclusion.is_rule and found.version < version.number):
        return found
    reapplied = import_string(
        "annotation.datasets.excluding.reapplied"
    )  # It needs Selection, which needs this.
    keys = pl.concat([found.keys, version.frame["key"].filter(reapplied(exclusion, version, found.keys))])
    with suppress(IntegrityError):  # Another process was quicker.
        store_list(version, keys.unique(maintain_order=True), exclusion)
    return exclusion.lists.get(version=version.number)


def store_list(version: Version, keys: pl.Series, exclusion: Exclusion | None = None) -> PostList:
    file = files.save_frame(f"{version.dataset.folder}/post_lists", keys.to_frame("key"))
    with files.deleted_on_failure(file), transaction.atomic():
        lock(version)
        return version.dataset.post_lists.create(exclusion=exclusion, version=version.number, file=file)


def lock(version: Version) -> None:
    """Until the transaction ends. A list must never name a post that an erasure or an undo has just taken."""
    Dataset.objects.select_for_update().get(pk=version.dataset_id)
    if not Version.objects.filter(pk=version.pk, posts_file=version.posts_file).exists():
        raise InputError("The dataset's posts have just changed. Try again.")


def before_undoing(version: Version, **_: object) -> list[type]:
    """An exclusion outlasts the import, less the posts that it brought."""
    dataset = version.dataset
    earlier = dataset.versions.get(number=version.number - 1)
    for each in dataset.post_lists.filter(version=version.number):
        if each.exclusion and each.exclusion.lists.count() == 1:
            kept = each.keys.filter(each.keys.is_in(earlier.frame["key"].implode()))
            file = files.save_frame(f"{dataset.folder}/post_lists", kept.to_frame())
            PostList.objects.filter(pk=each.pk).update(version=earlier.number, file=file)
        else:
            each.delete()
        transaction.on_commit(partial(files.delete, each.file))
    return []
