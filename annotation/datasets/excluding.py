"""Excluding posts: what each kind of exclusion takes, and making, lifting and restoring one."""

import re
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import polars as pl
from django.db import transaction
from django.utils import timezone
from numpy.typing import NDArray

from annotation.datasets.caching import cached_by_files
from annotation.datasets.exclusions import Excluded, Mask, list_for, lock, mask_of, store_list
from annotation.datasets.models import Exclusion, Grounds, Version
from annotation.datasets.preparing import stored_by_a_job
from annotation.datasets.selection import Selection
from annotation.formats.columns import listed
from annotation.text.pseudonyms import bare
from topicsite.errors import InputError
from topicsite.projects.models import User

RULES = (Grounds.SEARCH, Grounds.AUTHORS, Grounds.COPIES, Grounds.REPEATS)


@dataclass(frozen=True, eq=False)
class Proposal:
    """What an exclusion would take. `mask` is for the rows of the version's frame."""

    version: Version
    grounds: str
    mask: Mask
    subject: str = ""
    filter: dict[str, Any] = field(default_factory=dict)
    removed: pl.Series = field(default_factory=lambda: pl.Series(dtype=pl.Int64))
    """Keys that only an earlier version has, as an old run's topic may."""

    @property
    def keys(self) -> pl.Series:
        return self.version.frame["key"].filter(self.mask)

    @property
    def exclusion(self) -> Exclusion:
        own = {"grounds": self.grounds, "subject": self.subject, "filter": self.filter}
        return Exclusion(dataset=self.version.dataset, is_rule=self.grounds in RULES, **own)


def of_search(selection: Selection) -> Proposal:
    return Proposal(selection.version, Grounds.SEARCH, selection.matches, filter=selection.filter)


def of_keys(version: Version, keys: pl.Series, grounds: str = Grounds.CHOSEN, subject: str = "") -> Proposal:
    """Just these posts. `subject` names a topic, or says where they were chosen."""
    return Proposal(version, grounds, mask_of(version, keys), subject)


def of_authors(version: Version, names: str) -> Proposal:
    """`names` has one a line, or commas or spaces between those that have none in them."""
    authors, wanted = author_names(version), []
    known = set(authors.unique())
    for line in map(bare, map(str.strip, names.splitlines())):
        wanted += [line] if line and line in known else [bare(each) for each in re.findall(r"[^\s,;]+", line)]
    if unknown := [name for name in wanted if not name or name not in known]:
        raise InputError(f"The dataset has no post by {listed(unknown)}.")
    return Proposal(version, Grounds.AUTHORS, authors.is_in(wanted).to_numpy())


def of_copies(version: Version, key: int) -> Proposal:
    return Proposal(version, Grounds.COPIES, _with_copies(version, mask_of(version, pl.Series([key]))))


def of_repeats(version: Version) -> Proposal:
    """Every copy of a text but its earliest."""
    mask = np.ones(version.post_count, bool)
    mask[np.unique(copy_groups(version), return_index=True)[1]] = False
    return Proposal(version, Grounds.REPEATS, mask)


def reapplied(exclusion: Exclusion, version: Version, keys: pl.Series) -> Mask:
    """A rule, in a later version. One by author or text goes by its posts, and so stores no name or text."""
    if exclusion.grounds == Grounds.SEARCH:
        return Selection.recorded(version, exclusion.filter).matches
    if exclusion.grounds == Grounds.REPEATS:
        return of_repeats(version).mask
    held = mask_of(version, keys)
    if exclusion.grounds == Grounds.COPIES:
        return _with_copies(version, held)
    authors = author_names(version)
    return (authors.is_in(authors.filter(held).unique().implode()) & (authors != "")).to_numpy()


@transaction.atomic
def exclude(proposal: Proposal, reason: str, user: User | None) -> Exclusion:
    lock(proposal.version)
    if objection := objection_to(proposal):
        raise InputError(objection)
    exclusion = proposal.exclusion
    exclusion.reason, exclusion.created_by = reason, user
    exclusion.save()
    store_list(proposal.version, pl.concat([proposal.keys, proposal.removed]), exclusion)
    return exclusion


def objection_to(proposal: Proposal) -> str:
    if not proposal.mask.any():
        return "No post matches, so there is nothing to exclude."
    if (proposal.mask | Excluded.today(proposal.version).mask).all():
        return "That would leave no post in the dataset."
    return ""


@transaction.atomic
def set_lifted(exclusion: Exclusion, is_lifted: bool) -> None:
    version = exclusion.dataset.current
    lock(version)
    if not is_lifted and (Excluded.today(version).mask | posts_of(exclusion, version)).all():
        raise InputError("That would leave no post in the dataset.")
    Exclusion.objects.filter(pk=exclusion.pk).update(lifted_at=timezone.now() if is_lifted else None)


def posts_of(exclusion: Exclusion, version: Version) -> Mask:
    return mask_of(version, list_for(version, list(exclusion.lists.order_by("version"))).keys)


@cached_by_files(4)
def author_names(version: Version) -> pl.Series:
    """Each post's, as `bare` gives it."""
    authors = version.frame["author"]
    spellings = authors.unique()
    return authors.replace_strict(spellings, [bare(each) for each in spellings], return_dtype=pl.String)


@stored_by_a_job
def copy_groups(version: Version) -> NDArray[np.integer]:
    """For each post, a number that it shares with its near-copies and retweets."""
    from annotation.text.near_copies import near_copy_groups

    posts = version.frame.select("id", "retweet_of").with_row_index("row")
    retweets = posts.join(posts, left_on="retweet_of", right_on="id")
    return near_copy_groups(
        version.frame["text"], (retweets["row"].to_numpy(), retweets["row_right"].to_numpy())
    )


def _with_copies(version: Version, mask: Mask) -> Mask:
    groups = copy_groups(version)
    return np.isin(groups, groups[mask])
