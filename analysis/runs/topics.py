"""A run's topics, as users have repaired them or as they were fitted."""

from collections.abc import Iterable
from functools import cached_property

import numpy as np
import polars as pl
from django.http import HttpRequest
from numpy.typing import NDArray

from analysis.engine.guides import Guide
from analysis.engine.result import UNASSIGNED, Trust
from analysis.runs.models import Edit, Origin, Run
from analysis.runs.replaying import TopicState, replayed, shares_of
from analysis.runs.results import fitted, waves_of
from annotation.datasets.categories import CONFIDENCE, Categories, Category
from annotation.datasets.keys import ABSENT, Lookup
from topicsite import files
from topicsite.exhibits.page import Basis
from topicsite.exhibits.palette import colour, topic_colour
from topicsite.memory import kept

NO_TOPIC = "Unassigned"
MOST_TERMS = 20


class MergedTopic(Category):
    """A topic after any edits. `head.name` is the name that it was given, if any."""

    def __init__(self, topics: "Topics", head: TopicState) -> None:
        self.topics, self.run, self.head = topics, topics.run, head
        self.number, self.is_hidden = head.number, head.is_hidden
        self.name = head.name or ", ".join(head.phrases or self.words[:3]) or "no terms"

    def __str__(self) -> str:
        return f"{self.number} · {self.name}"

    def get_absolute_url(self) -> str:
        return self.run.topic_url(self.number)

    @property
    def size(self) -> int:  # type: ignore[override]
        return int(_sizes(self.topics)[self.number])

    @property
    def share(self) -> float:
        return self.size / max(self.topics.total, 1)

    @property
    def is_excluded(self) -> bool:
        return self.number in self.topics.emptied

    @property
    def keys(self) -> pl.Series:
        return self.topics.posts(self)["key"]

    @property
    def colour(self) -> str:
        return topic_colour(
            self.number, self.head.theme if self.topics.has_themes else None, len(self.topics)
        )

    @property
    def guide(self) -> Guide | None:
        return self.run.guides[self.number] if self.number < len(self.run.guides) else None

    @property
    def trust(self) -> Trust | None:
        """It describes the fit, so a topic that edits have reshaped has none."""
        return self.head.trust

    @cached_property
    def terms(self) -> list[tuple[str, float]]:
        """Words with their share of the listed weight."""
        return shares_of(self.head.terms)[:MOST_TERMS]

    @property
    def words(self) -> list[str]:
        return [word for word, _ in self.terms]


class Topics(Categories[MergedTopic]):
    """The topics of a finished run after its edits, in the order of their numbers, which may have gaps.

    Given the `edits`, it makes no query until a name is needed. With none it is as fitted.
    """

    noun = "topic"

    def __init__(self, run: Run, edits: Iterable[Edit] | None = None) -> None:
        self.run, self.inputs = run, run.inputs
        if edits is None:
            edits = () if run.is_shown_as_fitted else Edit.objects.filter(run=run, undone_at=None)
        self.edits = list(edits)
        self.moves = tuple(edit.file for edit in self.edits if edit.file)
        merges = tuple(tuple(edit.part("merged")) for edit in self.edits if edit.part("merged"))
        count = max([run.topic_count, *(number + 1 for edit in self.edits for number in edit.part("made"))])
        super().__init__(run, count, (run.file, count, self.moves, merges))
        self.is_regrouped = bool(self.moves or merges)
        # The topic that each is now part of. The last entry answers for -1.
        self.head_of = np.array([*range(count), UNASSIGNED], np.int32)
        for head, *others in merges:
            self.head_of[np.isin(self.head_of, others)] = self.head_of[head]

    @cached_property
    def states(self) -> dict[int, TopicState]:
        return replayed(self.run, self.edits)

    @cached_property
    def _unmerged(self) -> dict[int, MergedTopic]:
        return {
            n: MergedTopic(self, state) for n, state in sorted(self.states.items()) if self.head_of[n] == n
        }

    @cached_property
    def by_number(self) -> dict[int, MergedTopic]:  # type: ignore[override]
        """Less those that edits have left with no post."""
        left = {source for edit in self.edits for source, _, _ in edit.part("moved")}
        emptied = left - set(self.frame["topic"].unique()) if left else left
        return {number: topic for number, topic in self._unmerged.items() if number not in emptied}

    def get(self, number: int) -> MergedTopic | None:
        """The topic that this number is now part of."""
        return self._unmerged.get(int(self.head_of[number])) if 0 <= number < self.count else None

    @property
    def hidden(self) -> list[MergedTopic]:
        return [topic for topic in self if topic.is_hidden]

    @property
    def emerging(self) -> list[MergedTopic]:
        """Largest first."""
        return sorted(
            (topic for topic in self.shown if topic.head.is_emerging), key=lambda topic: -topic.size
        )

    @cached_property
    def has_themes(self) -> bool:
        return bool(self.run.details.get("theme_phrases")) or any(
            edit.kind == Edit.Kind.THEME for edit in self.edits
        )

    @property
    def is_repaired(self) -> bool:
        """By more than names, here or in a run that this one continues."""
        return bool(self.run.inherited_repairs) or any(edit.is_repair for edit in self.edits)

    @property
    def basis(self) -> Basis:
        if not self.is_repaired:
            return Basis("as fitted", "The topics are as fitted.", self.run.is_shown_as_fitted)
        if self.run.is_shown_as_fitted:
            return Basis("as continued", "The topics are an earlier run's repaired ones, with no later edit.")
        return Basis("repaired", "The topics are as repaired by the researchers, not as fitted.")

    @property
    def frame(self) -> pl.DataFrame:
        return _regrouped(self) if self.is_regrouped else fitted(self.run.file)

    @property
    def total(self) -> int:
        return int(_sizes(self).sum())

    @property
    def unassigned(self) -> int:
        return int(_sizes(self)[UNASSIGNED])

    def columns(self, posts: pl.DataFrame, is_download: bool = False) -> pl.DataFrame:
        posts, topic = posts.with_columns(CONFIDENCE), pl.col("topic")
        if not is_download:
            return posts
        names = {each.number: each.name for each in self} | {UNASSIGNED: NO_TOPIC}
        colours = {each.number: each.colour for each in self} | {UNASSIGNED: colour(UNASSIGNED)}
        posts = posts.with_columns(
            topic_name=topic.replace_strict(names, return_dtype=pl.String),
            topic_colour=topic.replace_strict(colours, return_dtype=pl.String),
            topic_basis=pl.lit(self.basis.words),
        )
        if self.is_regrouped:
            posts = posts.with_columns(unedited_topic=Topics(self.run, ()).numbers(posts["key"]))
        if self.run.origin == Origin.CONTINUED:
            posts = posts.join(waves_of(self.run), on="key", maintain_order="left")
        return posts


def topics_of(run: Run) -> Topics:
    """With no query for a run that was loaded with its edits."""
    return Topics(run, run.shown_edits)


def topics_left(run: Run) -> int:
    """How many it has after its edits. Most runs need no query for that."""
    return run.topic_count if run.is_reusable and not run.is_regrouped else len(topics_of(run))


def returned(topics: Topics) -> list[MergedTopic]:
    """Those whose posts were all excluded up to some wave, and which later posts have joined."""
    if topics.run.origin != Origin.CONTINUED or not topics.excluded.lists:
        return []
    return [topics.by_number[number] for number in _returned(topics)]


@kept(16)
def _returned(topics: Topics) -> list[int]:
    posts = topics.frame.join(waves_of(topics.run), on="key").filter(pl.col("topic") != UNASSIGNED)
    posts = posts.with_columns(is_left=~topics.excluded.holds(posts["key"]))
    wave = pl.col("wave")
    found = posts.group_by("topic").agg(is_back=wave.filter("is_left").min() > wave.min())
    return sorted(found.filter("is_back")["topic"])


def topics_asked(request: HttpRequest, run: Run) -> Topics:
    """Repaired, unless the address asks for them as fitted. The run's own addresses then ask the same."""
    run.show_as_asked(request)
    return Topics(run)


@kept(16)
def _regrouped(topics: Topics) -> pl.DataFrame:
    """No number is used twice, so the merges can all come after the moves."""
    posts = fitted(topics.run.file)
    numbers, row_of = posts["topic"].to_numpy().copy(), Lookup(posts["key"])
    for moved in map(files.load_frame, topics.moves):
        rows = row_of(moved["key"])
        numbers[rows[rows != ABSENT]] = moved["topic"].to_numpy()[rows != ABSENT]
    confidence = np.where(numbers == UNASSIGNED, np.float32(0), posts["confidence"].to_numpy())
    return posts.with_columns(topic=topics.head_of[numbers], confidence=confidence)


@kept(1024)
def _sizes(topics: Topics) -> NDArray[np.intp]:
    """The last entry counts the unassigned."""
    return np.bincount(
        topics.posts(None)["topic"].to_numpy() % (topics.count + 1), minlength=topics.count + 1
    )
