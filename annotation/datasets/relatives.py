"""The few stored posts that some new ones may bear on, found without going through the rest one by one."""

from collections.abc import Collection, Iterable, Sequence
from itertools import chain

import polars as pl

from annotation.datasets import storing
from annotation.datasets.models import Post, Version
from annotation.datasets.snapshot import LISTS
from annotation.formats import record
from annotation.formats.copies import SPELLINGS, squeezed
from annotation.formats.identity import REUSED_MARK, Identity, is_a_day, unmarked
from annotation.formats.ids import ID_FIELDS
from topicsite import bulk

_ID, _TIME = pl.col("id"), pl.col("created_at")
_AUTHOR = pl.col("author").str.to_lowercase()
_IS_LOOSE_RETWEET = (pl.col("retweet_of") == "") & pl.col("text").str.starts_with("RT @")


def among(column: pl.Expr, values: Iterable[str]) -> pl.Expr:
    return column.is_in(pl.Series(list(values), dtype=pl.String).implode())


def possible_copies(posts: pl.DataFrame, new: Sequence[Identity]) -> list[Identity]:
    """Every stored post that a `Register` could take for one of the new ones, in the order of import."""
    ids = {unmarked(post.id) for post in new}
    marked = posts.select("key", "id").filter(_ID.str.contains("~", literal=True))
    keys = [
        posts.select(pl.col("key").filter(among(_ID, ids))),
        marked.filter(among(_ID.str.replace(REUSED_MARK.pattern, ""), ids)).select("key"),
    ]
    has_namesakes = any(len(each) for each in keys)
    facts = posts.select("key", "id", "author", "text", "created_at", "time_is_from_id")
    doubtful = facts.filter(_ID.str.starts_with("post-") | _ID.str.ends_with("00"))
    keys.append(_alike(doubtful, new))
    keys.append(_alike(facts, [post for post in new if post.may_have_another_id(has_namesakes)]))
    found = facts.join(pl.concat(keys), on="key", how="semi").sort("key")
    known = [
        Identity(post_id, text, author, None if is_from_id else time, key=key)
        for key, post_id, author, text, time, is_from_id in found.iter_rows()
    ]
    with_lost_ids = {post.key: post for post in known if post.key and post.id.startswith("post-")}
    for key, post in records(list(with_lost_ids)).items():
        with_lost_ids[key].rounded_id = post.extra.get("rounded_id", "")
    return known


def _alike(posts: pl.DataFrame, new: Sequence[Identity]) -> pl.DataFrame:
    """The keys of those that have a new post's minute or, where a time is vague or missing, its text."""
    if not new:
        return posts.select("key").clear()
    if all(post.author for post in new):
        posts = posts.filter(among(_AUTHOR, {"", *(post.author.lower() for post in new)}))
    times = pl.Series([post.created_at for post in new], dtype=posts.schema["created_at"])
    by_time = posts.filter(_TIME.dt.truncate("1m").is_in(times.dt.truncate("1m").implode()))
    if all(post.created_at and not is_a_day(post.created_at) for post in new):
        posts = posts.filter(_TIME.is_null() | pl.col("time_is_from_id") | (_TIME.dt.truncate("1d") == _TIME))
    by_text = posts.filter(
        among(pl.col("text").str.replace_many(SPELLINGS), (squeezed(post.text) for post in new))
    )
    return pl.concat([by_time, by_text]).select("key")


def loose_retweets(posts: pl.DataFrame, authors: Collection[str]) -> pl.DataFrame:
    """The `RT @name:` of these authors that have no link."""
    name = pl.col("text").str.slice(4, 40).str.extract(r"^\w+", 0).str.to_lowercase()
    names = {author.lower().partition(".")[0].partition("@")[0].partition("-")[0] for author in authors}
    return posts.filter(_IS_LOOSE_RETWEET).filter(among(name, names))


def possible_originals(version: Version, authors: Collection[str]) -> list[record.Post]:
    """What these authors wrote themselves, as posts or as context."""
    rows = version.frame.select("id", "author", "text", "created_at", "retweet_of", *LISTS)
    theirs = rows.filter(among(_AUTHOR.str.strip_chars_start("@"), authors), retweet_of="")
    posts = [
        record.Post(key, text, time, author, mentions=tuple(named), hashtags=tuple(tags), urls=tuple(links))
        for key, author, text, time, _, named, tags, links in theirs.iter_rows()
    ]
    context = version.dataset.posts.filter(is_context=True).values_list("pk", "author")
    return [*posts, *records([key for key, author in context if author.casefold() in authors]).values()]


def touching(posts: pl.DataFrame, ids: Collection[str]) -> pl.DataFrame:
    """Those that have one of the ids, or link to one."""
    return posts.filter(pl.any_horizontal(among(pl.col(ID_FIELDS), ids))) if ids else posts.clear()


def records(keys: Sequence[int]) -> dict[int, record.Post]:
    found = (storing.as_records(Post.objects.filter(pk__in=some)) for some in bulk.batches(keys))
    return dict(chain.from_iterable(found))
