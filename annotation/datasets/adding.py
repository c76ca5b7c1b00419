"""What new posts do to a version's: the same as if their files had been read together. Nothing is written."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from itertools import chain

import polars as pl

from annotation.datasets import columns, relatives
from annotation.datasets.keys import rows_of
from annotation.datasets.models import Version
from annotation.datasets.screening import pseudonymiser_of
from annotation.formats.changes import Changes
from annotation.formats.collection import as_given, complete, join_original
from annotation.formats.copies import merged
from annotation.formats.identity import REUSED, Identity, Register, rename
from annotation.formats.ids import ID_FIELDS
from annotation.formats.record import ALIAS, VERSION_IDS, Post
from annotation.formats.report import Report
from annotation.formats.retweets import match_retweets
from annotation.formats.spool import Spool, in_batches, size_of
from annotation.text.entities import hashtags, mentions, split_retweet, urls
from topicsite import bulk


@dataclass
class Step:
    """`changed` and `removed` go by key."""

    new: list[Post] = field(default_factory=list)
    changed: dict[int, Post] = field(default_factory=dict)
    removed: list[int] = field(default_factory=list)


@dataclass
class Counts:
    """`reused` is a part of `new`, and `completed` of `known`."""

    new: int = 0
    reused: int = 0
    known: int = 0
    completed: int = 0
    in_conflict: int = 0
    removed: int = 0


class Addition:
    def __init__(self, version: Version, report: Report) -> None:
        self.version, self.report, self.counts = version, report, Counts()
        self.conflicts: list[tuple[str, str, str]] = []
        """A stored post's id, what its new copy clashes in, and that copy's text."""
        self._spool, self._changes = Spool(), Changes()
        self._found: dict[str, Identity] = {}
        self._new_ids: dict[str, str] = {}
        self._better_ids: dict[str, str] = {}
        self._links: dict[str, str] = {}
        self._originals: dict[str, Post] = {}
        self._removed: set[str] = set()

    @property
    def deleted_ids(self) -> set[str]:
        return self._changes.deleted

    def close(self) -> None:
        self._spool.close()

    def gather(self, posts: Iterable[Post]) -> None:
        for batch in in_batches(posts):
            self._spool.add(0, [(0, post) for post in batch], size_of(batch))

    def settle(self, deleted_ids: Iterable[str]) -> None:
        """Once the posts are gathered: which are stored ones, which are gone, and what retweets what."""
        new = [Identity.of(post) for post in self._posts() if not post.is_context]
        known = relatives.possible_copies(self.version.frame, new)
        stored_ids = [post.id for post in known]
        register = Register(known)
        self._found = register.add(new)
        self._new_ids = {given: post.id for given, post in self._found.items() if given != post.id}
        self._better_ids = {
            old: post.id for old, post in zip(stored_ids, known, strict=True) if old != post.id
        }
        if register.reused:
            self.counts.reused = len(register.reused)
            self.report.tally(REUSED, register.reused[0].id, len(register.reused))
        self._settle_changes(set(deleted_ids))
        self._link_retweets()

    def arrivals(self) -> Iterator[Step]:
        """What becomes of the gathered posts."""
        for _, batch in self._spool:
            step = Step(self._new_context([post for _, post in batch if post.is_context]))
            copies = {}
            for post in (post for _, post in batch if not post.is_context):
                key = self._found[post.id].key
                rename(post, self._new_ids)
                if key:
                    copies[key] = post
                elif post.id in self._removed and post.id not in self._changes.latest:
                    self.report.tally("Posts that an earlier import removed, left out")
                elif standing := self._followed(post):
                    step.new.append(standing)
                    self.counts.new += 1
            self._complete_stored(copies, step)
            yield step

    def consequences(self) -> Iterator[Step]:
        """What becomes of the stored posts that the files do not hold, but link to, delete or replace."""
        posts, changes = self.version.frame, self._changes
        ids = {*self._better_ids, *self._links, *changes.deleted, *changes.latest, *changes.aliases}
        arrived = {post.key for post in self._found.values()}
        keys = [key for key in relatives.touching(posts, ids)["key"] if key not in arrived]
        for batch in bulk.batches(keys):
            step = Step()
            for key, stored in self._stored(batch).items():
                post = replace(stored)
                rename(post, self._better_ids)
                self._record(key, stored, post, step)
            yield step

    def _posts(self) -> Iterator[Post]:
        return (post for _, batch in self._spool for _, post in batch)

    def _stored(self, keys: list[int]) -> dict[int, Post]:
        """The first release has some retweets' links in the snapshot alone."""
        stored = relatives.records(keys)
        links = self.version.frame["retweet_of"].gather(
            rows_of(self.version, pl.Series(keys, dtype=pl.Int64))
        )
        for key, link in zip(keys, links, strict=True):
            stored[key].retweet_of = link
        return stored

    def _complete_stored(self, copies: dict[int, Post], step: Step) -> None:
        stored = self._stored(list(copies)) if copies else {}
        pairs = {key: (replace(stored[key]), replace(copy, position="")) for key, copy in copies.items()}
        for post, _ in pairs.values():
            rename(post, self._better_ids)
        differing = [key for key, (post, copy) in pairs.items() if post != copy]
        given = [as_given([pairs[key][side] for key in differing]) for side in (0, 1)]
        results = dict(zip(differing, map(merged, *given), strict=True))
        complete([post for post, _ in results.values()])
        for key, (first, copy) in pairs.items():
            post, clash = results.get(key, (first, ""))
            if post.created_at is None and (dated := next((p for p in (first, copy) if p.created_at), None)):
                post.created_at, post.time_is_from_id = dated.created_at, True
            self._record(key, stored[key], post, step)
            if clash:
                self.counts.in_conflict += 1
                self.conflicts.append((post.id, clash, copy.text))
            else:
                self.counts.known += 1
                self.counts.completed += key in step.changed

    def _record(self, key: int, stored: Post, post: Post, step: Step) -> None:
        if not self._followed(post):
            step.removed.append(key)
            self.counts.removed += 1
        elif post != stored:
            step.changed[key] = post

    def _followed(self, post: Post) -> Post | None:
        """The post with its links brought up to date, unless it has been deleted or replaced."""
        if not post.retweet_of and post.id in self._links:
            join_original(post, self._links, self._originals, True, self.report)
        return next(iter(self._changes.applied([post], self.report)), None)

    def _new_context(self, posts: list[Post]) -> list[Post]:
        if not posts:
            return []
        stored = self.version.dataset.posts.filter(source_id__in=[post.id for post in posts])
        known = set(stored.values_list("source_id", flat=True))
        return self._changes.applied([post for post in posts if post.id not in known], Report())

    def _settle_changes(self, deleted: set[str]) -> None:
        changes, dataset, named = self._changes, self.version.dataset, set(deleted)
        for post in self._posts():
            named.update(getattr(post, name) for name in ID_FIELDS)
            changes.observe(post)
        named.update(chain(*changes.versions.values()))
        for name in {ALIAS, VERSION_IDS}.intersection(self.version.extra_columns):
            cells = self.version.frame.select("id", cell=columns.as_written(self.version, name)).drop_nulls()
            is_named = (
                pl.col("cell").str.split(" ").list.eval(relatives.among(pl.element(), named)).list.any()
            )
            for post_id, cell in cells.filter(is_named).iter_rows():
                changes.observe(Post(post_id, "", extra={name: cell}))
        in_histories = {*chain(*changes.versions.values())}
        if notices := set(dataset.deletion_notices.values_list("digest", flat=True)):
            people = pseudonymiser_of(dataset.project_id)
            ids = {*named, *in_histories, *changes.aliases}
            deleted = deleted | {each for each in ids if people.digest("deleted", each) in notices}
        present = relatives.touching(self.version.frame, in_histories)["id"]
        changes.settle({*present, *self._found}, deleted)
        self._removed = set(dataset.posts.filter(removed_in__gt=0).values_list("source_id", flat=True))

    def _link_retweets(self) -> None:
        """A reader links `RT @name:` within its own files; either end may have come in another import."""
        loose = [
            (post.id, "", post.text, post.created_at)
            for post in self._as_identified()
            if not (post.is_context or post.retweet_of) and post.text.startswith("RT @")
        ]
        if authors := {post.author for post in self._as_identified()} - {""}:
            stored = relatives.loose_retweets(self.version.frame, authors).select("id", "text", "created_at")
            loose += [(self._better_ids.get(key, key), "", text, time) for key, text, time in stored.rows()]
        if not (names := {parts[0] for _, _, text, _ in loose if (parts := split_retweet(text))}):
            return
        candidates = relatives.possible_originals(self.version, names)
        for post in candidates:
            rename(post, self._better_ids)
        candidates += (
            post for post in self._as_identified() if not post.retweet_of and post.author.casefold() in names
        )
        self._originals = {post.id: post for post in sorted(candidates, key=lambda post: len(post.text))}
        originals = ((post.id, post.author, post.text, post.created_at) for post in self._originals.values())
        self._links = match_retweets(loose, originals)

    def _as_identified(self) -> Iterator[Post]:
        """The gathered posts with the id, author, time and text that they will have."""
        for post in self._posts():
            known = None if post.is_context else self._found[post.id]
            if known is None or (known.key is None and known.id == post.id):
                yield post
                continue
            post = replace(
                post, id=known.id, author=known.author, created_at=known.created_at or post.created_at
            )
            if len(text := known.text) > len(post.text):
                post = replace(
                    post, text=text, mentions=mentions(text), hashtags=hashtags(text), urls=urls(text)
                )
            yield post
