"""Which of a dataset's posts: for lists, downloads, rounds, runs and stories alike."""

from collections.abc import Mapping
from datetime import UTC
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl
from django import forms
from django.urls import reverse

from annotation.datasets import search
from annotation.datasets.caching import cached_by_files
from annotation.datasets.keys import rows_of
from annotation.datasets.models import Version
from annotation.datasets.profile import LINKS, is_of_kind, resolves
from annotation.datasets.query import parse
from topicsite.errors import InputError
from topicsite.forms import MomentInput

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


def _time_field(label: str) -> forms.DateTimeField:
    return forms.DateTimeField(label=label, required=False, widget=MomentInput())


class SelectionForm(forms.Form):
    q = forms.CharField(
        label="Search",
        required=False,
        max_length=4000,
        widget=forms.SearchInput(
            {"placeholder": 'word  pre*  "a phrase"  (this OR that)  NOT other  #tag  @name  from:name'}
        ),
    )
    kind = forms.ChoiceField(label="Kind", choices=KINDS.items(), required=False)
    lang = forms.ChoiceField(label="Language", required=False)
    since = _time_field("From (UTC)")
    before = _time_field("Before (UTC)")

    def __init__(self, version: Version, data: Mapping[str, Any]) -> None:
        super().__init__(data)
        languages = [(code, f"{code} ({count:,})") for code, count in version.profile["languages"]]
        self.fields["lang"].choices = [("", "Any"), *languages]  # type: ignore[attr-defined]

    def clean_q(self) -> str:
        try:
            parse(self.cleaned_data["q"])
        except InputError as error:
            raise forms.ValidationError(str(error)) from None
        return self.cleaned_data["q"]


class Selection:
    """Some of a version's posts. Equal selections hold the same posts, so one can be a cache's key.

    `filter` is the few strings that stand for it in an address or a stored row. Other entries of what is
    `given` are ignored. If its `form` has errors, it holds no post.
    """

    def __init__(self, version: Version, given: Mapping[str, Any] | None = None) -> None:
        self.version = version
        self.filter = {name: given[name] for name in SelectionForm.base_fields if given and given.get(name)}
        # The file is named, since an erasure gives a version another.
        self._identity = version.posts_file, *self.filter.items()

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
    def url(self) -> str:
        return reverse("posts", args=[self.version.dataset_id], query=self.filter)

    @cached_property
    def form(self) -> SelectionForm:
        return SelectionForm(self.version, self.filter)

    @cached_property
    def mask(self) -> search.Mask:
        """Whether it holds each row of the version's frame."""
        mask = np.full(self.version.post_count, self.form.is_valid())
        if self.form.errors:
            return mask
        wanted, posts = self.form.cleaned_data, self.version.frame
        if wanted["q"]:
            mask &= search.matching(wanted["q"], posts["text"], self.version.search_index)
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

    @property
    def count(self) -> int:
        return int(self.mask.sum())

    @property
    def keys(self) -> pl.Series:
        return self.version.frame["key"].filter(self.mask)

    @property
    def posts(self) -> pl.DataFrame:
        return self.version.frame.filter(self.mask) if self.filter else self.version.frame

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
