"""A run's topics as users have named, merged and hidden them."""

from collections import Counter
from collections.abc import Hashable, Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl
from django.db import transaction
from numpy.typing import NDArray

from analysis.engine.result import UNASSIGNED
from analysis.runs.models import LONGEST_NAME, Run, Topic
from analysis.runs.results import fitted
from topicsite.errors import InputError
from topicsite.exhibits.palette import colour

NO_TOPIC = "Unassigned"


@dataclass
class MergedTopic:
    """A topic with all that were merged into it. It keeps the number, name and colour of the first."""

    run: Run
    members: list[Topic]

    def __str__(self) -> str:
        return f"{self.number} · {self.name}"

    def get_absolute_url(self) -> str:
        return self.run.topic_url(self.number)

    @property
    def head(self) -> Topic:
        return self.members[0]

    @property
    def number(self) -> int:
        return self.head.number

    @property
    def colour(self) -> str:
        return colour(self.number)

    @property
    def name(self) -> str:
        return self.head.name or ", ".join(self.words[:3]) or "no terms"

    @property
    def is_hidden(self) -> bool:
        return self.head.is_hidden

    @property
    def size(self) -> int:
        return sum(member.size for member in self.members)

    @property
    def share(self) -> float:
        return self.size / self.run.post_count

    @property
    def parts(self) -> list[Topic]:
        """Those that were merged straight into it, and can be taken out again."""
        return [member for member in self.members if member.merged_into == self.number]

    @cached_property
    def terms(self) -> list[tuple[str, float]]:
        """Words with their share of the listed weight. Each member has a say in proportion to its posts."""
        weights: Counter[str] = Counter()
        sizes = [max(member.size, 1) for member in self.members]
        for member, size in zip(self.members, sizes, strict=True):
            total = sum(weight for _, weight in member.terms)
            weights.update({word: weight / total * size / sum(sizes) for word, weight in member.terms})
        return list(weights.most_common(20))

    @property
    def words(self) -> list[str]:
        return [word for word, _ in self.terms]


class Topics:
    """The topics of a finished run after merges, in the order of their numbers, hidden ones included."""

    def __init__(self, run: Run) -> None:
        self.run = run
        rows = list(run.topics.all())
        self._heads = {row.number: MergedTopic(run, [row]) for row in rows if row.merged_into is None}
        self.head_of = _heads(len(rows), rows)
        for row in rows:
            if row.merged_into is not None:
                self._heads[int(self.head_of[row.number])].members.append(row)

    def __iter__(self) -> Iterator[MergedTopic]:
        return iter(self._heads.values())

    def __len__(self) -> int:
        return len(self._heads)

    def get(self, number: int) -> MergedTopic | None:
        """The topic that this number is now part of."""
        return self._heads[int(self.head_of[number])] if 0 <= number < len(self.head_of) - 1 else None

    @property
    def shown(self) -> list[MergedTopic]:
        return [topic for topic in self if not topic.is_hidden]

    @property
    def hidden(self) -> list[MergedTopic]:
        return [topic for topic in self if topic.is_hidden]

    @property
    def has_merges(self) -> bool:
        return len(self) < self.run.topic_count

    def assignments(self) -> pl.DataFrame:
        """Each post's `key`, `topic` (-1 for none) and `confidence`, oldest first."""
        return _merged(self.run, self.head_of)

    def named(self, posts: pl.DataFrame) -> pl.DataFrame:
        """Some assignments with `topic_name` and `topic_colour` added."""
        topic = pl.col("topic")
        names = {each.number: each.name for each in self} | {UNASSIGNED: NO_TOPIC}
        return posts.with_columns(
            topic_name=topic.replace_strict(names, return_dtype=pl.String),
            topic_colour=topic.replace_strict({n: colour(n) for n in names}, return_dtype=pl.String),
        )


def assignments_of(run: Run) -> pl.DataFrame:
    """`Topics.assignments`, with no query for a run that was loaded with its merges."""
    return _merged(run, _heads(run.topic_count, run.merged_topics)) if run.merged_topics else fitted(run.file)


def assignments_key(run: Run) -> Hashable:
    """Changes whenever `assignments_of` does, to cache by."""
    return run.file, *((topic.number, topic.merged_into) for topic in run.merged_topics)


def _heads(count: int, rows: list[Topic]) -> NDArray[np.int32]:
    """The topic that each fitted one is now part of. The last entry answers for -1."""
    into = {row.number: row.merged_into for row in rows if row.merged_into is not None}
    heads = np.array([*range(count), UNASSIGNED], np.int32)
    for number, head in into.items():
        while head in into:
            head = into[head]
        heads[number] = head
    return heads


def _merged(run: Run, heads: NDArray[np.int32]) -> pl.DataFrame:
    posts = fitted(run.file)
    return posts.with_columns(topic=heads[posts["topic"].to_numpy()])


def merge(run: Run, numbers: list[int]) -> int:
    """Merge topics into the one with the lowest number, and give that number."""
    with transaction.atomic():
        # Of two merges at once, the second must see the first, or they could form a ring.
        topics = Topics(Run.objects.select_for_update().get(pk=run.pk))
        heads = sorted({topic.number for number in numbers if (topic := topics.get(number))})
        if len(heads) < 2:
            raise InputError("Choose at least two topics to merge.")
        run.topics.filter(number__in=heads[1:]).update(merged_into=heads[0])
    return heads[0]


def rename(run: Run, number: int, name: str) -> None:
    """An empty name leaves the topic to be called by its top terms."""
    name = " ".join(name.split())
    if len(name) > LONGEST_NAME:
        raise InputError(f"The name of topic {number} was not saved: it is over {LONGEST_NAME} characters.")
    run.topics.filter(number=number).update(name=name)


def unmerge(run: Run, number: int) -> None:
    """Take a topic out again, with its name and whatever had been merged into it."""
    run.topics.filter(number=number).update(merged_into=None)
