"""The conversation around a post."""

from collections import defaultdict
from collections.abc import Sequence

import polars as pl

from annotation.datasets.caching import cached_by_files
from annotation.datasets.history import as_of, named
from annotation.datasets.keys import ABSENT, rows_of
from annotation.datasets.models import Post, Version

MOST_REPLIES = 200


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


def replies(post: Post, version: Version) -> list[tuple[int, Post]]:
    """The first replies below a post in reading order, each with its depth."""
    children: dict[str, list[tuple[int, str]]] = defaultdict(list)
    seen, level = {post.source_id}, [post.source_id]
    links = _by_parent(version)
    while level and len(seen) <= MOST_REPLIES:
        starts, ends = (links["reply_to"].search_sorted(pl.Series(level), side) for side in ("left", "right"))
        below = pl.concat(links[start:end] for start, end in zip(starts, ends, strict=True))
        below = below.filter(~pl.col("id").is_in(seen)).sort("row").head(MOST_REPLIES + 1 - len(seen))
        for _, key, source_id, parent in below.rows():
            children[parent].append((key, source_id))
        level = below["id"].to_list()
        seen.update(level)
    stored = Post.objects.in_bulk([key for group in children.values() for key, _ in group])
    as_of(stored.values(), version.number)

    def walk(source_id: str, depth: int) -> list[tuple[int, Post]]:
        return [
            entry
            for key, child in children[source_id]
            for entry in [(depth, stored[key]), *walk(child, depth + 1)]
        ]

    return walk(post.source_id, 1)


@cached_by_files(8)
def _by_parent(version: Version) -> pl.DataFrame:
    links = version.frame.select("key", "id", "reply_to").with_row_index("row")
    return links.filter(pl.col("reply_to") != "").sort("reply_to")
