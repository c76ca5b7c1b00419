"""Which of a dataset's posts: for lists, downloads, rounds, runs and stories alike."""

from collections.abc import Hashable, Iterator, Mapping
from datetime import UTC
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl
from django import forms
from django.urls import reverse

from annotation.datasets import columns, comparing, search
from annotation.datasets.blinding import blinding
from annotation.datasets.caching import cached_by_files
from annotation.datasets.exclusions import Excluded, store_list
from annotation.datasets.keys import rows_of
from annotation.datasets.models import Version
from annotation.datasets.profile import LINKS, is_of_kind, resolves
from annotation.datasets.query import AllOf, Comparison, Query, parse, parts_of
from topicsite.errors import InputError
from topicsite.forms import MomentInput
from topicsite.projects.models import User

KINDS = {
    "": "Any kind",
    "original": "Originals",
    "reply": "Replies",
    "retweet": "Retweets",
    "quote": "Quotes",
    "reply-found": "Replies to a post in the data",
    "retweet-found": "Retweets of a post in the data",
    "quote-found": "Quotes of a post in the data",
    "undated": "With no time",
}
EXAMPLES = 'word  pre*  "a phrase"  (this OR that)  NOT other  #tag  @name  from:name  party:Green  likes>9'


def _time_field(label: str) -> forms.DateTimeField:
    return forms.DateTimeField(label=label, required=False, widget=MomentInput())


class SelectionForm(forms.Form):
    q = forms.CharField(
        label="Search",
        required=False,
        max_length=4000,
        widget=forms.SearchInput({"placeholder": EXAMPLES}),
    )
    kind = forms.ChoiceField(label="Kind", choices=KINDS.items(), required=False)
    lang = forms.ChoiceField(label="Language", required=False)
    since = _time_field("From (UTC)")
    before = _time_field("Before (UTC)")

    def __init__(self, version: Version, data: Mapping[str, Any], asker: User | None) -> None:
        super().__init__(data)
        self.version, self.asker = version, asker
        self.query: Query = AllOf(())
        self.compared: dict[str, columns.Column] = {}
        languages = [(code, f"{code} ({count:,})") for code, count in version.profile["languages"]]
        self.fields["lang"].choices = [("", "Any"), *languages]  # type: ignore[attr-defined]

    def clean_q(self) -> str:
        try:
            if search := self.cleaned_data["q"]:
                self._read(search)
        except InputError as error:
            raise forms.ValidationError(str(error)) from None
        return search

    def _read(self, search: str) -> None:
        known = columns.searchable(self.version)
        query = parse(search, known)
        comparisons = [part for part in parts_of(query) if isinstance(part, Comparison)]
        compared = {part.column: known[part.column] for part in comparisons}
        if self.asker and (telling := [name for name, each in compared.items() if each.can_unblind]):
            if blinding.blinding_round(self.asker, self.version.dataset):
                raise InputError(f"The column “{telling[0]}” is hidden until you finish labelling.")
            blinding.record_look(self.asker, self.version.dataset)
        for part in comparisons:
            comparing.condition(part, compared[part.column])
        self.query, self.compared = query, compared


class Selection:
    """Some of a version's posts. Equal selections hold the same posts, so one can be a cache's key.

    `filter` is the few strings that stand for it in an address. Other entries of what is `given` are
    ignored. It leaves out the posts that are excluded today; to keep its posts, store its `record`.
    If its `form` has errors, it holds no post. A page that a blinded coder can open names its `asker`,
    who then cannot search by a column.
    """

    def __init__(
        self, version: Version, given: Mapping[str, Any] | None = None, asker: User | None = None
    ) -> None:
        self.version, self.asker = version, asker
        self.filter = {name: given[name] for name in SelectionForm.base_fields if given and given.get(name)}
        for name in self.filter.keys() & {"since", "before"}:
            self.filter[name] = MomentInput().value_from_datadict(given, {}, name)
        # The keys of PostLists: of the exclusions that held, and of what its search found.
        self._without: list[int] | None = None
        self._found: int | None = None

    @classmethod
    def recorded(cls, version: Version, record: Mapping[str, Any] | None = None) -> "Selection":
        """The posts that a `record` was made of. With none, every post, excluded or not."""
        selection, record = cls(version, record), record or {}
        selection._without, selection._found = record.get("without", []), record.get("found")
        return selection

    def record(self, is_trial: bool = False) -> dict[str, Any]:
        """A column's type and the table about authors can change, so what a search by one finds is stored."""
        if not (self._found or is_trial) and any(column.can_unblind for column in self.compared):
            self._found = store_list(self.version, self.version.frame["key"].filter(self._searched)).pk
        lists = {"without": [each.pk for each in self.excluded.lists], "found": self._found}
        return self.filter | {name: keys for name, keys in lists.items() if keys}

    def today(self) -> "Selection":
        """With today's exclusions in place of its own."""
        selection = Selection(self.version, self.filter, self.asker)
        selection._found = self._found
        return selection

    @cached_property
    def excluded(self) -> Excluded:
        if self._without is None:
            return Excluded.today(self.version)
        return Excluded.recorded(self.version, self._without)

    @property
    def can_unblind(self) -> bool:
        """Whether its search goes by a column that may hold labels."""
        return bool(self._found) or any(column.can_unblind for column in self.compared)

    @cached_property
    def _identity(self) -> Hashable:
        is_valid = "q" not in self.filter or self.form.is_valid()
        states = [columns.state(self.version, each) for each in self.compared]
        # `excluded` names the version's file, since an erasure gives a version another.
        return self.excluded, self._found, is_valid, *self.filter.items(), *states

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Selection) and self._identity == other._identity

    def __hash__(self) -> int:
        return hash(self._identity)

    @property
    def description(self) -> str:
        """Empty for all posts."""
        shown = {name: KINDS.get(text, "") if name == "kind" else text for name, text in self.filter.items()}
        return "; ".join(f"{self.form[name].label.lower()}: {text}" for name, text in shown.items())

    @property
    def compared(self) -> list[columns.Column]:
        """The columns that its search names."""
        return list(self.form.compared.values()) if "q" in self.filter and self.form.is_valid() else []

    def narrowed(self, term: str) -> "Selection":
        """Those of its posts that also match this search."""
        return Selection(self.version, self.filter | {"q": f"{self.filter.get('q', '')} {term}".strip()})

    @property
    def url(self) -> str:
        return reverse("posts", args=[self.version.dataset_id], query=self.filter)

    @cached_property
    def form(self) -> SelectionForm:
        return SelectionForm(self.version, self.filter, self.asker)

    @cached_property
    def mask(self) -> search.Mask:
        """Whether it holds each row of the version's frame."""
        return self.matches & ~self.excluded.mask if self.excluded.lists else self.matches

    @property
    def excluded_count(self) -> int:
        """How many more posts it would hold, but for exclusions."""
        return int((self.matches & self.excluded.mask).sum()) if self.excluded.lists else 0

    @property
    def returned_count(self) -> int:
        """How many posts that it left out have been brought back since. No sample of it speaks for them."""
        return int((self.today().mask & ~self.mask).sum()) if self.excluded.lists else 0

    @cached_property
    def matches(self) -> search.Mask:
        """As `mask`, with the excluded posts that match."""
        if self.form.errors.keys() - ({"q"} if self._found else set()):
            return np.zeros(self.version.post_count, bool)
        wanted, posts = self.form.cleaned_data, self.version.frame
        mask = self._searched.copy() if self.filter.get("q", "").strip() else np.ones(len(posts), bool)
        if wanted["kind"]:
            mask &= _kind_mask(self.version, wanted["kind"])
        conditions = []
        if wanted["lang"]:
            conditions.append(pl.col("language") == wanted["lang"])
        if wanted["since"]:
            conditions.append(pl.col("created_at") >= wanted["since"].astimezone(UTC))
        if wanted["before"]:
            conditions.append(pl.col("created_at") < wanted["before"].astimezone(UTC))
        if conditions:
            mask &= posts.select(pl.all_horizontal(conditions).fill_null(False)).to_series().to_numpy()
        return mask

    @cached_property
    def _searched(self) -> search.Mask:
        if self._found:
            return Excluded.recorded(self.version, [self._found]).mask
        return self._matching(self.form.query)

    def keys_by_part(self) -> Iterator[pl.Series]:
        """What each word, phrase, name or comparison of its search finds on its own."""
        for part in parts_of(self.form.query) if self.form.is_valid() else ():
            yield self.version.frame["key"].filter(self._matching(part))

    def _matching(self, query: Query) -> search.Mask:
        return search.matching(query, self.version.frame["text"], self.version.search_index, self._meeting)

    def _meeting(self, part: Comparison) -> search.Mask:
        column = self.form.compared[part.column]
        return comparing.meeting(part, column, columns.values_of(self.version, column)).to_numpy()

    @property
    def count(self) -> int:
        return int(self.mask.sum())

    @property
    def keys(self) -> pl.Series:
        return self.version.frame["key"].filter(self.mask)

    @property
    def posts(self) -> pl.DataFrame:
        return (
            self.version.frame.filter(self.mask) if self.filter or self.excluded.lists else self.version.frame
        )

    def among(self, posts: pl.DataFrame) -> pl.DataFrame:
        """The rows of a frame whose `key` is that of a selected post."""
        return posts.filter(np.append(self.mask, False)[rows_of(self.version, posts["key"])])


@cached_by_files(32)
def _kind_mask(version: Version, choice: str) -> search.Mask:
    return version.frame.select(_of_kind(choice)).to_series().to_numpy()


def _of_kind(choice: str) -> pl.Expr:
    if choice == "undated":
        return pl.col("created_at").is_null()
    if choice == "original":
        return ~is_of_kind("reply") & ~is_of_kind("retweet")
    kind, _, found = choice.partition("-")
    return resolves(LINKS[kind]) if found else is_of_kind(kind)
