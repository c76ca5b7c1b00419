"""The usual junk, among the posts that are not yet excluded."""

from dataclasses import dataclass

import polars as pl

from annotation.datasets.excluding import Proposal, author_names, copy_groups
from annotation.datasets.exclusions import Excluded
from annotation.datasets.models import Grounds
from annotation.datasets.profile import commonest, is_of_kind
from topicsite.memory import kept

FEWEST_COPIES = 5
FEWEST_POSTS = 5
# Many people write “Thank you!” on their own, so a shorter text floods only if few accounts repeat it.
FEWEST_LETTERS = 20
LITTLE_ELSE = 0.8
SHOWN = 8


@dataclass(frozen=True)
class Suggestions:
    """`floods` has `key`, `text`, `posts`, those that are no retweet (`own`) and their `accounts`.

    `accounts` has `author`, `posts` and `repeated`.
    """

    floods: pl.DataFrame
    accounts: pl.DataFrame
    languages: list[tuple[str, int]]
    repeats: int


@kept(4)
def suggestions(excluded: Excluded) -> Suggestions:
    """Retweets make no flood, since passing a post on is what people do. They count among the repeats."""
    version = excluded.version
    posts = version.frame.select(
        "key", "text", "language", is_own=~is_of_kind("retweet"), author=author_names(version)
    ).with_columns(group=copy_groups(version))
    own, author = pl.col("is_own"), pl.col("author")
    copies, writers = own.sum().over("group"), author.filter(own).n_unique().over("group")
    is_telling = (pl.col("text").str.len_chars() >= FEWEST_LETTERS) | (copies >= FEWEST_COPIES * writers)
    # Floods that are excluded already still tell of their accounts.
    posts = posts.with_columns(
        is_flood=own & (copies >= FEWEST_COPIES) & is_telling,
        is_repeat=~pl.col("group").is_first_distinct(),
        is_left=~excluded.mask,
    )
    left = posts.filter("is_left")
    floods = (
        left.filter(pl.col("is_flood").sum().over("group") >= FEWEST_COPIES)
        .group_by("group")
        .agg(
            pl.col("key", "text").first(),
            posts=pl.len(),
            own=own.sum(),
            accounts=author.filter(own, author != "").n_unique(),
        )
        .sort("own", "key", descending=[True, False])
    )
    accounts = (
        posts.filter(author != "")
        .group_by("author")
        .agg(posts=pl.len(), repeated=pl.col("is_flood").sum(), left=pl.col("is_left").sum())
        .filter(pl.col("posts") >= FEWEST_POSTS, pl.col("repeated") >= LITTLE_ELSE * pl.col("posts"))
        .filter(pl.col("left") > 0)
        .sort("posts", "author", descending=[True, False])
    )
    return Suggestions(floods, accounts, commonest(left["language"]), int(left["is_repeat"].sum()))


def of_flooding_accounts(excluded: Excluded) -> Proposal:
    names = suggestions(excluded).accounts["author"].implode()
    return Proposal(excluded.version, Grounds.AUTHORS, author_names(excluded.version).is_in(names).to_numpy())
