"""What is asked: about which categories, of which posts, by which groups, and counted how."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cached_property
from math import isfinite
from typing import Any

import numpy as np
from django.urls import reverse
from numpy.typing import NDArray

from analysis.findings.sources import Source
from annotation.datasets.categories import Category
from annotation.datasets.column_types import ColumnType
from annotation.datasets.columns import columns_of
from annotation.datasets.groups import groupable, grouped
from annotation.datasets.selection import Selection
from topicsite.errors import InputError
from topicsite.exhibits.palette import BASE, GREY, colour

MOST_GROUPS = 50
LONGEST_OPTION = 1000
OPTIONS: tuple[str, ...] = ("by", "cuts", "first", "second", "fixed", "weigh", "sample", "rows")
OPTIONS += ("topic", "show", "width", "date", "event", "value")
POSTS, AUTHORS, TEXTS = "posts", "authors", "texts"
REST = "*"
"""As the second group, all but the first. Others go by their search terms, which no such sign can be."""


@dataclass(frozen=True)
class Group:
    name: str
    term: str
    """The search for its posts."""
    colour: str
    size: int

    def __str__(self) -> str:
        return self.name


@dataclass(frozen=True)
class Split:
    """Groups, and for each counted post the place of its own among them, or -1."""

    groups: list[Group]
    numbers: NDArray[np.int32]

    def only(self, places: Collection[int]) -> "Split":
        renumbered = np.full(len(self.groups) + 1, -1, np.int32)
        renumbered[list(places)] = range(len(places))
        return Split([self.groups[place] for place in places], renumbered[self.numbers])

    def largest(self, most: int) -> "Split":
        by_size = sorted(range(len(self.groups)), key=lambda place: -self.groups[place].size)
        return self.only(sorted(by_size[:most]))


class Question:
    """What is not `given` takes its default, and so does what is `lost`. `options` gathers what was used."""

    def __init__(self, source: Source, given: Mapping[str, Any]) -> None:
        self.source, self.version = source, source.row.version
        self.categories = source.categories
        self.noun = self.categories.noun
        self.selection = Selection(self.version, given)
        self.given = {
            name: str(given[name])[:LONGEST_OPTION] for name in OPTIONS if given.get(name) is not None
        }
        self.options: dict[str, str] = {}
        self.lost: set[str] = set()

    def chosen(self, name: str, choices: Collection[str], default: str) -> str:
        given = self.given.get(name, default)
        self.options[name] = given if given in choices else default
        if given != self.options[name]:
            self.lost.add(name)
        return self.options[name]

    def url(self, page: str, **changes: Any) -> str:
        query = {"of": self.source.key, **self.selection.filter, **self.given, **changes}
        kept = {name: value for name, value in query.items() if value is not None}
        return reverse(page, args=[self.version.dataset_id], query=kept)

    def posts_url(self, category: Category | None = None, *terms: str, **span: str) -> str:
        """The selected posts of a category that also match these searches and lie in that span of time."""
        if category and category.number < 0:
            return ""
        wanted = self.selection.narrowed(" ".join(terms)).filter
        for name, tighter in (("since", max), ("before", min)):
            if name in span:
                own = self.selection.form.cleaned_data[name]
                wanted[name] = tighter(span[name], as_query(own)) if own else span[name]
        return self.source.row.posts_url(**({self.noun: category.number} if category else {}), **wanted)

    @cached_property
    def columns(self) -> dict[str, str]:
        """The title of each column that can make groups."""
        return groupable(self.version)

    @cached_property
    def types(self) -> dict[str, ColumnType]:
        return {name: each.type for name, each in columns_of(self.version).items()}

    @cached_property
    def by(self) -> str:
        """Empty for no groups."""
        is_given = self.given.get("by") in ("", *self.columns)
        return self.chosen("by", ["", *self.columns], "" if is_given else self._usual_column())

    @property
    def is_binned(self) -> bool:
        return self.types.get(self.by) == ColumnType.NUMBER

    @property
    def is_ordered(self) -> bool:
        return self.types.get(self.by) in (ColumnType.NUMBER, ColumnType.DATE)

    @property
    def shows_all(self) -> bool:
        """Whether a figure has a row for every category, however many."""
        return bool(self.chosen("rows", ["", "all"], ""))

    @cached_property
    def fixed(self) -> str:
        return self.chosen("fixed", {"", *self.columns} - {self.by}, "")

    def split(self, rows: NDArray[np.intp]) -> Split:
        """The largest groups of these rows. A selection changes neither their order nor their colours."""
        if not self.by:
            return Split([Group("All posts", "", colour(0), len(rows))], np.zeros(len(rows), np.int32))
        whole = grouped(self.version, self.by, edges=self._cuts())
        numbers = whole.numbers[rows]
        sizes = np.bincount(numbers, minlength=len(whole.groups))
        places = list(range(len(whole.groups) - whole.groups[-1].is_missing))
        if not self.is_ordered:
            places[: len(BASE)] = sorted(places[: len(BASE)], key=lambda n: whole.groups[n].name.casefold())
        kept = np.argsort(-sizes[places], kind="stable")[: min(MOST_GROUPS, np.count_nonzero(sizes[places]))]
        renumbered, groups = np.full(len(sizes), -1, np.int32), []
        for number, rank in enumerate(sorted(kept.tolist())):
            group, renumbered[places[rank]] = whole.groups[places[rank]], number
            groups.append(Group(group.name, group.term, colour(rank), int(sizes[places[rank]])))
        if not groups:
            raise InputError(f"None of these posts has a value for “{self.by}”.")
        return Split(groups, renumbered[numbers])

    def pair(self, split: Split) -> Split:
        """The two that are compared: unless chosen, the two largest, or a number's highest and lowest."""
        if len(split.groups) < 2:
            raise InputError("A comparison needs two groups, and these posts have only one.")
        terms = [each.term for each in split.groups]
        usual = [terms[-1], terms[0]] if self.is_ordered else [each.term for each in split.largest(2).groups]
        first = self.chosen("first", terms, usual[0])
        others = [term for term in (*terms, REST) if term != first]
        second = self.chosen("second", others, usual[0] if first == usual[1] else usual[1])
        if second != REST:
            return split.only([terms.index(first), terms.index(second)])
        numbers = (split.numbers != terms.index(first)).astype(np.int32)
        rest = Group("All others", f"NOT ({first})", GREY, int(numbers.sum()))
        return Split([split.groups[terms.index(first)], rest], numbers)

    def _cuts(self) -> list[float]:
        typed = self.given.get("cuts", "") if self.is_binned else ""
        try:
            cuts = sorted({float(each) for each in typed.replace(",", " ").split()})
        except ValueError:
            cuts = [np.nan]
        if not all(map(isfinite, cuts)) or len(cuts) >= MOST_GROUPS:
            raise InputError(f"“{typed}” gives no places to cut at. Type a few numbers, such as 10 100.")
        if cuts:
            self.options["cuts"] = typed
        return cuts

    def _usual_column(self) -> str:
        """A further column with a few groups, best one about authors, before language and numbers."""
        own = [name for name in self.columns if self.types.get(name) == ColumnType.CATEGORY]
        numbers = [name for name in self.columns if self.types.get(name) == ColumnType.NUMBER]
        about_authors = {name for name, each in columns_of(self.version).items() if each.is_about_authors}
        own.sort(key=lambda name: name not in about_authors)
        imported = [] if self.source.gold else ["label"]
        for name in (each for each in (*own, *imported, "language", *numbers) if each in self.columns):
            sizes = [each.size for each in grouped(self.version, name).groups if not each.is_missing]
            # A few stray posts in another language make no comparison.
            if 1 < len(sizes) <= MOST_GROUPS and sorted(sizes)[-2] >= 0.05 * sum(sizes):
                return name
        return ""


def as_query(moment: datetime) -> str:
    return moment.astimezone(UTC).replace(tzinfo=None).isoformat().removesuffix(":00")
