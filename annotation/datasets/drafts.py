"""The version that an import is making: its rows as they are written, and then its files."""

from collections.abc import Mapping, Sequence
from copy import deepcopy

import polars as pl

from annotation.datasets import cell_files, column_types, history, layers, snapshot, storing, versioning
from annotation.datasets.models import Dataset, DeletionNotice, Post, Version
from annotation.datasets.screening import pseudonymiser_of
from annotation.formats import record
from topicsite import bulk

_EXTRA = storing.COLUMNS.index("extra")


class Draft:
    def __init__(self, dataset: Dataset) -> None:
        self.earlier = dataset.current if dataset.version else None
        self.version = Version(
            dataset=dataset,
            number=dataset.version + 1,
            is_whole=self.earlier is None,
            guessed_types=deepcopy(self.earlier.guessed_types) if self.earlier else {},
        )
        self.added = self.changed = 0
        self.has_labels = False
        self.deleted_ids: set[str] = set()
        self._columns = dict.fromkeys(self.earlier.extra_columns if self.earlier else (), "")
        self._frames = [snapshot.framed([], [])]
        self._cells = cell_files.Writer()

    def rows_of(self, posts: Sequence[record.Post]) -> list[bulk.Row]:
        """It notes their columns too, and needs no database, so another thread may do it."""
        cells = [post.extra for post in posts if post.extra and not post.is_context]
        for each in cells:
            self._columns.update(each)
        if self.version.guessed_types is not None:
            column_types.learn(self.version.guessed_types, cells)
        return [storing.as_row(self.version.dataset_id, self.version.number, post) for post in posts]

    def insert(self, rows: Sequence[bulk.Row]) -> None:
        if rows:
            self._keep(rows, bulk.insert(Post, storing.COLUMNS, rows))
            self.added += len(self._frames[-1])

    def replace(self, posts: Mapping[int, record.Post]) -> None:
        if posts:
            rows = self.rows_of(list(posts.values()))
            history.replace(list(posts), rows, self.version.number)
            self._keep(rows, list(posts))
            self.changed += len(posts)

    def remove(self, keys: Sequence[int]) -> None:
        if keys:
            Post.objects.filter(pk__in=keys).update(removed_in=self.version.number)
            self._frames.append(snapshot.removals(keys))

    def store(self) -> pl.DataFrame:
        """Write its files. Gives all its posts."""
        layer = layers.in_order(pl.concat(self._frames))
        self._frames.clear()
        self.has_labels = layer["label"].ne_missing("").any()
        self.version.extra_columns = [name for name in self._columns if not self._is_emptied(name)]
        posts = versioning.store(self.version, layer, self.earlier.frame if self.earlier else None)
        if self.version.extra_columns:
            self.version.columns_file = self._cells.save(self.version)
        return posts

    def publish(self) -> None:
        self.version.save()
        Dataset.objects.filter(pk=self.version.dataset_id).update(version=self.version.number)
        self._remember_deletions(self.version.number)

    def abandon(self) -> None:
        """For an import that changed no post."""
        history.roll_back(self.version.dataset_id, self.version.number - 1)
        self._remember_deletions(self.version.number - 1)

    def _keep(self, rows: Sequence[bulk.Row], keys: Sequence[int]) -> None:
        self._frames.append(snapshot.framed(rows, keys))
        self._cells.add(keys, [row[_EXTRA] for row in rows], list(self._columns))

    def _is_emptied(self, column: str) -> bool:
        """A rounded id is kept only until a file gives the real one."""
        if not (self.changed and column.startswith("rounded_")):
            return False
        return not self.version.dataset.posts.filter(extra__contains=f'"{column}":').exists()

    def _remember_deletions(self, version: int) -> None:
        if self.deleted_ids:
            dataset = self.version.dataset
            people = pseudonymiser_of(dataset.project_id)
            digests = {people.digest("deleted", each) for each in self.deleted_ids}
            digests.difference_update(dataset.deletion_notices.values_list("digest", flat=True))
            rows = [(dataset.pk, version, digest) for digest in digests]
            bulk.insert(DeletionNotice, ("dataset_id", "version", "digest"), rows)
