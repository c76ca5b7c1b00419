"""Hashtags as labels: a fine gold set with one label a hashtag, and a coarse one with their groups."""

import polars as pl
from django.db import transaction

from analysis.supervised.models import HashtagLabels
from annotation.datasets.caching import cached_by_files
from annotation.datasets.models import Version
from annotation.datasets.profile import commonest
from annotation.datasets.selection import Selection
from annotation.gold.freezing import freeze
from annotation.gold.models import GoldSet, Source
from annotation.text.entities import hashtag_key, hashtag_keys
from topicsite.errors import InputError
from topicsite.projects.models import User

LEAVE_OUT, RAREST = "leave-out", "rarest"
SEVERAL = {
    LEAVE_OUT: "Leave it out (it stays in the coarse set if they are all in one group)",
    RAREST: "Label it with the rarest of them",
}
RANKED = 100


@cached_by_files(16)
def ranked(selection: Selection) -> list[tuple[str, int]]:
    """The commonest hashtags, each with its number of posts."""
    return commonest(_uses(selection.posts)["tag"], RANKED)


def make_gold_sets(
    version: Version, groups: dict[str, str], several: str, name: str, user: User | None
) -> HashtagLabels:
    """`groups` gives each chosen hashtag its coarse topic, or "". With no group there is no coarse set."""
    uses = _uses(Selection(version).posts).filter(pl.col("tag").is_in(list(groups)))
    if unused := sorted(groups.keys() - set(uses["tag"].unique())):
        raise InputError(f"No post carries #{', #'.join(unused[:10])}.")
    count = len(_with_several(uses))
    fine = _labels(uses, {tag: f"#{tag}" for tag in groups}, several)
    if fine["label"].n_unique() < 2:
        raise InputError(
            "Fewer than two of these hashtags stand alone in a post. Choose others, or let the rarest decide."
        )
    coarse = _labels(uses, {tag: group or f"#{tag}" for tag, group in groups.items()}, several)
    if coarse["label"].n_unique() < 2:
        raise InputError("Every hashtag is in the same group. Coarse topics need two groups or more.")

    def frozen(labels: pl.DataFrame, title: str, what: str) -> GoldSet:
        left_out = uses["key"].n_unique() - len(labels)
        fate = "each took its rarest" if several == RAREST else f"{left_out:,} were left out for it"
        lost = sorted({f"#{tag}" for tag in groups} - set(labels["label"].unique())) if labels is fine else []
        description = (
            f"{what} {count:,} posts carry several of the hashtags; {fate}. "
            + (f"That leaves no post to {', '.join(lost)}. " if lost else "")
            + "The hashtags are cut from the text for every method that is scored against this set."
        )
        fields = {"description": description, "masked_hashtags": hashtag_keys(groups), "created_by": user}
        return freeze(version, labels, title, Source.HASHTAGS, **fields)

    is_grouped = any(groups.values())
    with transaction.atomic():
        return version.dataset.hashtag_labels.create(
            fine=frozen(fine, f"{name}, fine" if is_grouped else name, "A post's label is its hashtag."),
            coarse=frozen(coarse, f"{name}, coarse", _in_words(groups)) if is_grouped else None,
            groups=list(groups.items()),
            several=count,
        )


def posts_with_several(made: HashtagLabels) -> pl.DataFrame:
    """The `key` of each post that carries more than one of the chosen hashtags."""
    chosen = hashtag_keys(tag for tag, _ in made.groups)
    return _with_several(_uses(made.fine.version.frame).filter(pl.col("tag").is_in(chosen)))


def _with_several(uses: pl.DataFrame) -> pl.DataFrame:
    return uses.filter(pl.col("key").is_duplicated()).select("key").unique().sort("key")


def _uses(posts: pl.DataFrame) -> pl.DataFrame:
    """A row of `key` and `tag` for each hashtag of each post, spelt as in a mask."""
    uses = posts.select("key", tag="hashtags").explode("tag").drop_nulls()
    keys = {tag: hashtag_key(tag) for tag in uses["tag"].unique() if not tag.isascii()}
    return uses.with_columns(pl.col("tag").replace(keys)).unique()


def _labels(uses: pl.DataFrame, names: dict[str, str], several: str) -> pl.DataFrame:
    named = uses.with_columns(label=pl.col("tag").replace_strict(names), posts=pl.len().over("tag"))
    if several == LEAVE_OUT:
        named = named.filter(pl.col("label").n_unique().over("key") == 1)
    return named.sort("key", "posts", "tag").unique("key", keep="first", maintain_order=True)["key", "label"]


def _in_words(groups: dict[str, str]) -> str:
    members: dict[str, list[str]] = {}
    for tag, group in groups.items():
        members.setdefault(group, []).append(f"#{tag}")
    listed = "; ".join(f"{group or 'each on its own'}: {' '.join(tags)}" for group, tags in members.items())
    return f"A post's label is its hashtag's group ({listed})."
