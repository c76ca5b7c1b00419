"""Narrows a dataset to some of its posts: for lists, rounds and runs alike."""

from collections.abc import Mapping
from datetime import UTC
from functools import lru_cache
from typing import Any

import numpy as np
import polars as pl
from django import forms
from numpy.typing import NDArray

from annotation.datasets import search
from annotation.datasets.models import Version
from annotation.datasets.profile import LINKS, is_of_kind, resolves
from topicsite import files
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


class PostFilter(forms.Form):
    """Its data is a few strings, so a filter can stand in an address or be stored as JSON."""

    q = forms.CharField(
        label="Search",
        required=False,
        max_length=4000,
        widget=forms.SearchInput(
            {"placeholder": 'word  pre*  "a phrase"  (this OR that)  NOT other  #tag  @name  from:name'}
        ),
    )
    kind = forms.ChoiceField(choices=KINDS.items(), required=False)
    lang = forms.ChoiceField(label="Language", required=False)
    since = _time_field("From (UTC)")
    before = _time_field("Before (UTC)")

    def __init__(self, version: Version, data: Mapping[str, Any]) -> None:
        super().__init__(data)
        self.version = version
        self.mask = np.ones(version.post_count, bool)
        languages = [(code, f"{code} ({count:,})") for code, count in version.profile["languages"]]
        self.fields["lang"].choices = [("", "Any"), *languages]  # type: ignore[attr-defined]

    def clean(self) -> None:
        wanted, posts = self.cleaned_data, self.version.frame
        if wanted.get("q"):
            try:
                self.mask &= search.matching(wanted["q"], posts["text"], self.version.search_index)
            except InputError as error:
                self.add_error("q", str(error))
        if wanted.get("kind"):
            self.mask &= _kind_mask(self.version.posts_file, wanted["kind"])
        conditions = []
        if wanted.get("lang"):
            conditions.append(pl.col("language") == wanted["lang"])
        if wanted.get("since"):
            conditions.append(pl.col("created_at") >= wanted["since"].astimezone(UTC))
        if wanted.get("before"):
            conditions.append(pl.col("created_at") < wanted["before"].astimezone(UTC))
        if conditions:
            self.mask &= posts.select(pl.all_horizontal(conditions).fill_null(False)).to_series().to_numpy()

    def rows(self) -> NDArray[np.intp]:
        """The matching rows of the version's frame. A filter with errors matches none."""
        return np.flatnonzero(self.mask if self.is_valid() else [])

    def as_json(self) -> dict[str, str]:
        return {name: self.data[name] for name in self.fields if self.data.get(name)}

    def in_words(self) -> str:
        shown = {
            **self.as_json(),
            **({"kind": KINDS.get(self.data["kind"], "")} if self.data.get("kind") else {}),
        }
        return "; ".join(f"{self[name].label.lower()}: {value}" for name, value in shown.items())


def filtered(version: Version, stored_filter: Mapping[str, Any]) -> pl.DataFrame:
    """The version's posts that a filter from `as_json` keeps."""
    return version.frame[PostFilter(version, stored_filter).rows()] if stored_filter else version.frame


@lru_cache(maxsize=32)
def _kind_mask(posts_file: str, choice: str) -> search.Mask:
    return files.load_frame(posts_file).select(_of_kind(choice)).to_series().to_numpy()


def _of_kind(choice: str) -> pl.Expr:
    if choice == "undated":
        return pl.col("created_at").is_null()
    if choice == "original":
        return ~is_of_kind("reply") & ~is_of_kind("retweet")
    kind, _, found = choice.partition("-")
    return resolves(LINKS[kind]) if found else is_of_kind(kind)
