"""The work done on some rounds' texts, whichever round or file brought it.

A text can be asked by several rounds, and through any of its copies. It goes by the first of the
rounds' items that asks it.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from datetime import datetime
from functools import cached_property
from typing import NamedTuple

import polars as pl

from annotation.datasets.caching import cached_by_files
from annotation.datasets.models import Version
from annotation.labelling.models import LATE, Draw, Item, Label, Round, Slot
from annotation.stats.sampling import digests

BATCH = 10_000


class Asked(NamedTuple):
    item: int
    round: int
    post: int
    stratum: str
    probability: float | None
    copies: int


class Done(NamedTuple):
    """A slot that was labelled or skipped."""

    item: int
    round: int
    post: int
    coder: str
    status: str
    answers: dict[str, list[str]] | None
    answered_at: datetime
    note: str
    is_flagged: bool
    codebook_version: int
    was_blind: bool
    unblinded_at: datetime | None


class Change(NamedTuple):
    """A coder's answer to a round's item became `value`, which is None after a skip or an undo."""

    item: int
    coder: str
    value: list[str] | None
    at: datetime


_DONE = ("item", "seat__round", "item__post", "seat__coder__name", *Done._fields[4:-1], "seat__unblinded_at")


@cached_by_files(4)
def texts_of(version: Version) -> pl.DataFrame:
    """Each post's `key`, and as `text` the key of the first post that says the same."""
    posts = version.frame.select("key", digests(version.frame["text"]))
    return posts.select("key", text=pl.col("key").min().over("digest"))


def in_batches(keys: Iterable[int]) -> Iterator[list[int]]:
    listed = list(keys)
    return (listed[start : start + BATCH] for start in range(0, len(listed), BATCH))


class Pool:
    """`rounds` share a dataset and a codebook."""

    def __init__(self, rounds: Sequence[Round]) -> None:
        self.rounds = rounds

    @cached_property
    def sources(self) -> list[Round]:
        """The rounds whose answers count. A teaching round keeps to its own, and so does a pilot, but for
        its other coders' files.
        """
        if not self.rounds:
            return []
        first = self.rounds[0]
        if first.is_teaching:
            return [first]
        alike = first.dataset.rounds.ready().filter(codebook=first.codebook_id).order_by("pk")
        if not all(each.is_pilot for each in self.rounds):
            return list(alike.main())
        if first.draw != Draw.IMPORTED:
            return [first]
        files = alike.filter(is_pilot=True, draw=Draw.IMPORTED)
        return [first, *files.exclude(seats__coder__in=first.seats.values("coder"))]

    @cached_property
    def version(self) -> Version:
        """The latest that the work was done on. A later import may have completed or removed its posts."""
        keys = {each.version_id for each in (*self.rounds, *self.sources)}
        return Version.objects.filter(pk__in=keys).latest("number")

    def asking(self, posts: Iterable[int]) -> dict[int, list[Asked]]:
        """For each of these posts whose text the rounds ask, the items that do so, oldest first."""
        wanted = set(posts)
        if not wanted:
            return {}
        texts = texts_of(self.version)
        theirs = texts.filter(pl.col("key").is_in(wanted))["text"]
        text_of = {post: post for post in wanted} | dict(
            texts.filter(pl.col("text").is_in(theirs.implode())).rows()
        )
        items = Item.objects.filter(round__in=self.rounds).values_list("pk", *Asked._fields[1:])
        by_text = defaultdict(list)
        for row in sorted(row for keys in in_batches(text_of) for row in items.filter(post__in=keys)):
            asked = Asked._make(row)
            by_text[text_of[asked.post]].append(asked)
        return {post: by_text[text_of[post]] for post in wanted if text_of[post] in by_text}

    @cached_property
    def _slots(self) -> list[Done]:
        slots = Slot.objects.done(self.sources).order_by("answered_at", "pk")
        return list(map(Done._make, slots.values_list(*_DONE)))

    @cached_property
    def _asked(self) -> dict[int, list[Asked]]:
        return self.asking(slot.post for slot in self._slots)

    @cached_property
    def done(self) -> list[tuple[int, Done]]:
        """Each finished slot with its text's item, in the order of answering."""
        return [(self._asked[slot.post][0].item, slot) for slot in self._slots if slot.post in self._asked]

    @cached_property
    def items(self) -> dict[int, list[Asked]]:
        """All that ask each text on which work was done."""
        return {asked[0].item: asked for asked in self._asked.values()}

    def changes(self, items: Collection[int], question: str) -> dict[int, list[Change]]:
        """For each of these texts, the saves that changed an answer to the question, oldest first."""
        text_of = {slot.item: item for item, slot in self.done if item in items}
        saves = Label.objects.filter(question__in=(question, "")).exclude(status=LATE)
        rows = saves.values_list("answered_at", "pk", "item", "coder__name", "value")
        held: dict[tuple[int, str], list[str] | None] = {}
        found = defaultdict(list)
        for at, _, item, coder, value in sorted(
            row for keys in in_batches(text_of) for row in rows.filter(item__in=keys)
        ):
            if held.get((item, coder)) != value:
                held[item, coder] = value
                found[text_of[item]].append(Change(item, coder, value, at))
        return found
