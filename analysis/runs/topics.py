"""A run's topics as users have named, merged and hidden them."""

from collections import Counter
from collections.abc import Iterable
from functools import cached_property
from itertools import zip_longest

import numpy as np
import polars as pl
from django.db import transaction

from analysis.engine.result import UNASSIGNED, Trust
from analysis.runs.models import LONGEST_NAME, Run, Topic
from analysis.runs.results import fitted
from annotation.datasets.categories import CONFIDENCE, Categories, Category
from topicsite.errors import InputError
from topicsite.exhibits.palette import colour

NO_TOPIC = "Unassigned"


class MergedTopic(Category):
    """A topic with all that were merged into it. It keeps the number, name and colour of the first."""

    def __init__(self, run: Run, members: list[Topic]) -> None:
        self.run, self.members, self.head = run, members, members[0]
        self.fitted_numbers = tuple(sorted(each.number for each in members))
        name = self.head.name or ", ".join(self._phrases or self.words[:3]) or "no terms"
        super().__init__(self.head.number, name, sum(each.size for each in members), self.head.is_hidden)

    def __str__(self) -> str:
        return f"{self.number} · {self.name}"

    def get_absolute_url(self) -> str:
        return self.run.topic_url(self.number)

    @property
    def _phrases(self) -> list[str]:
        """After a merge, the leading phrases of the largest members."""
        ranked = [each.phrases for each in sorted(self.members, key=lambda each: -each.size)]
        in_turn = (phrase for rank in zip_longest(*ranked) for phrase in rank if phrase)
        return list(dict.fromkeys(in_turn))[:3] if len(ranked) > 1 else ranked[0]

    @property
    def trust(self) -> Trust | None:
        """It describes the fit, so a merged topic has none."""
        return None if len(self.members) > 1 else self.head.trust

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


class Topics(Categories[MergedTopic]):
    """The topics of a finished run after merges, in the order of their numbers, hidden ones included.

    Given the topics that are `merged`, it makes no query until a name is needed. With none it is as fitted.
    """

    noun = "topic"

    def __init__(self, run: Run, merged: Iterable[Topic] | None = None) -> None:
        self.run, self.inputs = run, run.inputs
        rows = self._rows if merged is None else merged
        into = {row.number: row.merged_into for row in rows if row.merged_into is not None}
        super().__init__(run, run.topic_count, (run.file, *into.items()))
        self.has_merges = bool(into)
        # The topic that each fitted one is now part of. The last entry answers for -1.
        self._head_of = np.array([*range(self.count), UNASSIGNED], np.int32)
        for number, head in into.items():
            while head in into:
                head = into[head]
            self._head_of[number] = head

    @cached_property
    def _rows(self) -> list[Topic]:
        return list(self.run.topics.all())

    @cached_property
    def by_number(self) -> dict[int, MergedTopic]:  # type: ignore[override]
        members: dict[int, list[Topic]] = {}
        for row in sorted(self._rows, key=lambda row: self._head_of[row.number] != row.number):
            members.setdefault(int(self._head_of[row.number]), []).append(row)
        return {number: MergedTopic(self.run, rows) for number, rows in members.items()}

    def get(self, number: int) -> MergedTopic | None:
        """The topic that this number is now part of."""
        return self.by_number[int(self._head_of[number])] if 0 <= number < self.count else None

    @property
    def hidden(self) -> list[MergedTopic]:
        return [topic for topic in self if topic.is_hidden]

    @property
    def frame(self) -> pl.DataFrame:
        posts = fitted(self.run.file)
        return (
            posts.with_columns(topic=self._head_of[posts["topic"].to_numpy()]) if self.has_merges else posts
        )

    def columns(self, posts: pl.DataFrame, is_download: bool = False) -> pl.DataFrame:
        posts, topic = posts.with_columns(CONFIDENCE), pl.col("topic")
        if not is_download:
            return posts
        names = {each.number: each.name for each in self} | {UNASSIGNED: NO_TOPIC}
        return posts.with_columns(
            topic_name=topic.replace_strict(names, return_dtype=pl.String),
            topic_colour=topic.replace_strict({n: colour(n) for n in names}, return_dtype=pl.String),
        )


def topics_of(run: Run) -> Topics:
    """With no query for a run that was loaded with its merges."""
    return Topics(run, run.merged_topics)


def merge(run: Run, numbers: list[int]) -> int:
    """Merge topics into the one with the lowest number, and give that number.

    With no name of its own it takes the first that they have, and it is hidden only if they all are.
    """
    with transaction.atomic():
        # Of two merges at once, the second must see the first, or they could form a ring.
        topics = Topics(Run.objects.select_for_update().get(pk=run.pk))
        heads = sorted({topic.number for number in numbers if (topic := topics.get(number))})
        if len(heads) < 2:
            raise InputError("Choose at least two topics to merge.")
        rows = [topics.by_number[number].head for number in heads]
        run.topics.filter(number__in=heads[1:]).update(merged_into=heads[0])
        run.topics.filter(number=heads[0]).update(
            name=next((row.name for row in rows if row.name), ""),
            is_hidden=all(row.is_hidden for row in rows),
        )
    return heads[0]


def rename(run: Run, number: int, name: str) -> None:
    """An empty name leaves the topic to be called by its phrases."""
    name = " ".join(name.split())
    if len(name) > LONGEST_NAME:
        raise InputError(f"The name of topic {number} was not saved: it is over {LONGEST_NAME} characters.")
    run.topics.filter(number=number).update(name=name)


def unmerge(run: Run, number: int) -> None:
    """Take a topic out again, with its name and whatever had been merged into it."""
    with transaction.atomic():
        part = run.topics.get(number=number)
        if part.merged_into is not None:  # Its name was only lent.
            run.topics.filter(number=part.merged_into, name=part.name).update(name="")
        run.topics.filter(number=number).update(merged_into=None)
