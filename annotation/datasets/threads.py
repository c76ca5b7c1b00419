"""The conversation around a post."""

from collections.abc import Iterator, Sequence
from itertools import islice

import polars as pl

from annotation.datasets.caching import cached_by_files
from annotation.datasets.history import as_of, named
from annotation.datasets.keys import ABSENT, rows_of
from annotation.datasets.models import Post, Version

REPLIES_A_PAGE = 200


def ancestors(posts: Sequence[Post], version: int, most: int) -> dict[int, list[Post]]:
    """For each post's key, what it replies to, retweets or quotes, and so on up; oldest first."""
    chains: dict[int, list[Post]] = {post.pk: [post] for post in posts}
    growing = list(chains.values())
    for _ in range(most):
        wanted = {parent_id(chain[-1]) for chain in growing} - {""}
        if not wanted:
            break
        # The post itself, where the data has it, comes last and so wins over a copy kept as context.
        candidates = named(posts[0].dataset_id, wanted, version)
        found = {post.source_id: post for post in sorted(candidates, key=lambda post: not post.is_context)}
        longer = []
        for chain in growing:
            parent = found.get(parent_id(chain[-1]))
            if parent and parent not in chain:
                chain.append(parent)
                longer.append(chain)
        growing = longer
    return {key: chain[:0:-1] for key, chain in chains.items()}


def link_as_in(version: Version, post: Post) -> None:
    """The first release linked a retweet to an original from another import in the snapshot alone."""
    if (row := rows_of(version, pl.Series([post.pk]))[0]) != ABSENT:
        post.retweet_of = version.frame["retweet_of"][int(row)]


def parent_id(post: Post) -> str:
    return post.reply_to or post.retweet_of or post.quote_of


def replies(post: Post, version: Version, skip: int = 0) -> tuple[list[tuple[int, Post]], bool]:
    """A page of the replies below a post in reading order, each with its depth, and whether more follow."""
    found = list(islice(_below(post, version), skip, skip + REPLIES_A_PAGE + 1))
    page = found[:REPLIES_A_PAGE]
    stored = Post.objects.in_bulk([key for _, key in page])
    as_of(stored.values(), version.number)
    return [(depth, stored[key]) for depth, key in page], len(found) > len(page)


def _below(post: Post, version: Version) -> Iterator[tuple[int, int]]:
    """Each reply's depth and key."""
    links = _by_parent(version)
    keys, starts, ends = (links[name].to_numpy() for name in ("key", "start", "end"))
    own = [links["reply_to"].search_sorted(post.source_id, side) for side in ("left", "right")]
    path = [iter(range(*own))]
    while path:
        if (place := next(path[-1], None)) is None:
            path.pop()
        elif links["id"][place] != post.source_id:  # Damaged data can reply in a circle.
            yield len(path), int(keys[place])
            path.append(iter(range(starts[place], ends[place])))


@cached_by_files(8)
def _by_parent(version: Version) -> pl.DataFrame:
    """The replies. Those to each of them are the rows from its `start` up to its `end`."""
    links = version.frame.select("key", "id", "reply_to").filter(pl.col("reply_to") != "")
    links = links.sort("reply_to", maintain_order=True)
    place = pl.col("index")
    spans = links.with_row_index().group_by(id="reply_to").agg(start=place.min(), end=place.max() + 1)
    joined = links.join(spans, on="id", how="left", maintain_order="left")
    return joined.with_columns(pl.col("start", "end").fill_null(0)).rechunk()
