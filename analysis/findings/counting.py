"""The posts that a question counts, as the statistics take them."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from analysis.figures.words import UNITS, plural
from analysis.findings.question import AUTHORS, POSTS, TEXTS, Question, Split
from analysis.supervised import samples
from annotation.datasets.categories import Categories, Category
from annotation.datasets.clustering import clusters_of
from annotation.datasets.groups import grouped
from annotation.datasets.keys import Lookup, rows_of
from annotation.datasets.models import Version
from annotation.gold.models import GoldSet
from annotation.stats import clusters
from annotation.stats.comparing import Estimates, Posts
from annotation.stats.shares import FEWEST_TEXTS
from topicsite.errors import InputError
from topicsite.memory import kept

NO_SAMPLE = "none"
NOT_COUNTED = -2


class Counted:
    """`rows` are the posts' rows in the version, and `shown` the categories that have any of them.

    Labels that only a sample's coders gave come last, with the number -1.
    """

    def __init__(self, question: Question, has_groups: bool, can_be_corrected: bool) -> None:
        self.question, self.version, self._can_be_corrected = question, question.version, can_be_corrected
        self.noun = question.noun
        if not question.selection.form.is_valid():
            raise InputError("Correct the choice of posts above.")
        # Two authors can be compared only by how their own threads vary.
        self._all_clusters, kind = clusters_of(self.version, not (has_groups and question.by == "author"))
        self.has_authors = kind == clusters.AUTHORS
        self.cluster_noun = "author" if self.has_authors else "thread"
        self.weighings = {POSTS: "Each post", AUTHORS: "Each author", TEXTS: "Each distinct text"}
        if not self.has_authors:
            del self.weighings[AUTHORS]
        self.weigh = question.chosen("weigh", self.weighings, POSTS)
        self.unit = UNITS[self.weigh]
        numbers = _numbers(question.categories)
        self.rows = np.flatnonzero(question.selection.mask & (numbers != NOT_COUNTED))
        if self.weigh == TEXTS:
            texts = pl.Series(_texts(self.question.categories)[self.rows])
            self.rows = self.rows[texts.is_first_distinct().to_numpy()]
        self._numbers = numbers[self.rows]
        sizes = np.bincount(self._numbers + 1, minlength=question.categories.count + 1)[1:]
        self.shown: list[Category] = [each for each in question.categories.shown if sizes[each.number]]
        if not self.shown:
            raise InputError(f"None of the chosen posts has a {self.noun}. Widen the choice.")
        names, known = [each.name for each in self.shown], {each.name: each for each in question.categories}
        self._coded_as = samples.names_for(self.sample.gold, list(known)) if self.sample else {}
        further = (name for name in dict.fromkeys(self._coded_as.values()) if name not in names)
        self.shown += [known.get(name, Category(-1, name, 0)) for name in further]

    @cached_property
    def times(self) -> pl.Series:
        return self.version.frame["created_at"].gather(self.rows)

    @cached_property
    def split(self) -> Split:
        return self.question.split(self.rows)

    @cached_property
    def pair(self) -> Split:
        return self.question.pair(self.split)

    @cached_property
    def fixed(self) -> NDArray[np.int32] | None:
        """-1 for a post with no value in that column, which is left out."""
        if not self.question.fixed:
            return None
        whole = grouped(self.version, self.question.fixed)
        numbers = whole.numbers[self.rows]
        return np.where(np.array([each.is_missing for each in whole.groups])[numbers], -1, numbers)

    @cached_property
    def candidates(self) -> list[samples.Candidate]:
        """The coded samples that have these categories' names, each with any objection to it."""
        if self.question.source.gold or not self._can_be_corrected:
            return []
        found = samples.candidates(self.question.categories)
        return [each if each.objection else self._judged(each) for each in found]

    @cached_property
    def sample(self) -> samples.Candidate | None:
        usable = {str(each.gold.number): each for each in self.candidates if not each.objection}
        return usable.get(self.question.chosen("sample", [*usable, NO_SAMPLE], next(iter(usable), NO_SAMPLE)))

    @cached_property
    def places(self) -> NDArray[np.int32]:
        """Each post's place in `shown`, or -1."""
        places = np.full(self.question.categories.count + 1, -1, np.int32)
        places[[each.number for each in self.shown]] = range(len(self.shown))
        places[-1] = -1
        return places[self._numbers]

    @cached_property
    def numbered(self) -> dict[str, int]:
        """The place in `shown` for each number in an address. A merged one leads to its whole."""
        categories, places = self.question.categories, {each.number: n for n, each in enumerate(self.shown)}
        now = {str(number): categories.get(number) for number in range(categories.count)}
        return {number: places[each.number] for number, each in now.items() if each and each.number in places}

    def posts(self, group: NDArray[np.integer] | None = None) -> Posts:
        """Weighed by author, each counts once in every `group` where they have a post."""
        posts, gold = self._unweighed, self.question.source.gold
        if gold and gold.sample:
            return self._as_drawn(gold)
        if self.weigh == AUTHORS:
            posts = replace(posts, weight=clusters.author_weights(self._all_clusters[self.rows], group))
        if not self.sample:
            return posts
        names = [each.name for each in self.shown]
        places = {coded: names.index(name) for coded, name in self._coded_as.items()}
        text = _texts(self.question.categories)[self.rows]
        sample = samples.coded_sample(self.question.categories, self.sample.gold, places)
        return replace(posts, text=text, sample=sample)

    @cached_property
    def _unweighed(self) -> Posts:
        return Posts(self.places, len(self.shown), self._all_clusters[self.rows])

    def _as_drawn(self, gold: GoldSet) -> Posts:
        """A coded post stands for those that were not drawn, and the copies of a text were drawn as one."""
        drawn = gold.frame[Lookup(gold.frame["key"])(self.version.frame["key"].gather(self.rows))]
        weight = 1 / drawn["probability"].to_numpy()
        if self.weigh == AUTHORS:
            weight /= np.bincount(self._all_clusters[self.question.selection.mask])[self._unweighed.cluster]
        cluster = self._all_clusters[rows_of(self.version, drawn["asked"])]
        return replace(self._unweighed, cluster=cluster, weight=weight)

    @property
    def uncoded(self) -> list[str]:
        coded = set(self._coded_as.values())
        return [each.name for each in self.shown if coded and each.name not in coded]

    @property
    def cluster_count(self) -> int:
        return int(np.count_nonzero(np.bincount(self._all_clusters[self.rows])))

    def counts(self, groups: NDArray[np.integer], count: int) -> NDArray[np.intp]:
        """(groups, shown categories): how many posts the source put in each."""
        width = len(self.shown) + 1
        cells = np.bincount((groups + 1) * width + self.places + 1, minlength=(count + 1) * width)
        return cells.reshape(count + 1, width)[1:, 1:]

    def unsure(self, groups: Sequence[object], found: Estimates) -> list[str]:
        """Which groups have no interval, and why."""
        if not len(lacking := np.flatnonzero(~np.isfinite(found.low).any(axis=1))):
            return []

        def facts(n: int) -> str:
            coded = f", {plural(int(found.coded[n]), 'coded text')}" if self.sample else ""
            return f"“{groups[n]}” ({plural(int(found.clusters[n]), self.cluster_noun)}{coded})"

        more = f" and {len(lacking) - 4} more" if len(lacking) > 4 else ""
        has_few = bool(self.sample and (found.coded[lacking] < FEWEST_TEXTS).any())
        own = f" With under {FEWEST_TEXTS} coded texts a group keeps the model's own shares." * has_few
        return [f"There is no interval for {', '.join(map(facts, lacking[:4]))}{more}.{own}"]

    def _judged(self, candidate: samples.Candidate) -> samples.Candidate:
        if len({each.name for each in self.question.categories}) < len(self.question.categories):
            return replace(candidate, objection=f"Two {self.noun}s have one name. Merge or rename them.")
        drawn_from = samples.sampled(self.question.categories, candidate.gold)
        if drawn_from.mask[self.rows].all():
            return candidate
        among = drawn_from.description or "the posts that were not excluded then"
        return replace(candidate, objection=f"It was drawn from only some of these posts ({among}).")


@kept(8)
def _numbers(categories: Categories[Any]) -> NDArray[np.int32]:
    return _by_row(categories.version, categories.frame, categories.noun)


@kept(4)
def _texts(categories: Categories[Any]) -> NDArray[np.int32]:
    return _by_row(categories.version, samples.with_texts(categories), "text")


def _by_row(version: Version, posts: pl.DataFrame, column: str) -> NDArray[np.int32]:
    values = np.full(version.post_count + 1, NOT_COUNTED, np.int32)
    values[rows_of(version, posts["key"])] = posts[column].to_numpy()
    return values[:-1]
