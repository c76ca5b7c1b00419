"""What is stored with a version: its layer of posts, that layer's search index, and its profile."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import polars as pl

from annotation.datasets import layers, reindexing, snapshot
from annotation.datasets.models import Version
from annotation.datasets.profile import profile_of
from annotation.datasets.search import build_index
from annotation.formats.retweets import match_retweets
from topicsite import files

STORED_FIELDS = ("post_count", "profile", "is_whole", "posts_file", "index_file", "columns_file")


def store(version: Version, layer: pl.DataFrame, earlier: pl.DataFrame | None) -> pl.DataFrame:
    """Write new files, and set the version's `STORED_FIELDS` without saving it. Gives all its posts.

    `earlier` has the posts of the version before, if there is one.
    """
    folder, version.columns_file = version.directory, ""
    with ThreadPoolExecutor(1) as pool:
        index = pool.submit(_index, version.posts_file, version.index_file, layer)
        posts = layer if version.is_whole or earlier is None else layers.stacked([earlier, layer])
        version.post_count, version.profile = len(posts), profile_of(posts)
        version.posts_file = files.save_frame(folder, layer)
        version.index_file = files.save_frame(folder, index.result(), layers.TOKENS_A_BATCH)
    return posts


def _index(posts_file: str, index_file: str, layer: pl.DataFrame) -> pl.DataFrame:
    """The files are those that the version has had so far, if any."""
    if index_file:
        with suppress(FileNotFoundError):
            return reindexing.patched(files.scan_frame(index_file), files.load_frame(posts_file), layer)
    return build_index(layer)


def store_all(versions: Sequence[Version], layer_of: Callable[[Version], pl.DataFrame]) -> None:
    """As `store`, for every version of a dataset, in order."""
    posts = None
    for version in versions:
        posts = store(version, reindexing.repacked(layers.in_order(layer_of(version))), posts)


def store_from_rows(versions: Sequence[Version], rows: pl.DataFrame, copies: pl.DataFrame) -> None:
    """As `store_all`, for a dataset that has only its posts' rows and their earlier copies.

    Both are in a snapshot's columns, followed by `version` and `removed_in`, and by `replaced_in`.
    """
    copies = copies.sort("replaced_in")

    def layer_of(version: Version) -> pl.DataFrame:
        number = version.number
        is_whole = version.is_whole or version is versions[0]
        posts = rows.filter(pl.col("version") <= number, pl.col("removed_in").fill_null(number + 1) > number)
        if not is_whole:
            changed = copies.filter(replaced_in=number)["key"].implode()
            posts = posts.filter((pl.col("version") == number) | pl.col("key").is_in(changed))
        then = copies.filter(pl.col("replaced_in") > number).unique("key", keep="first").drop("replaced_in")
        posts = posts.select(snapshot.SCHEMA.names()).update(then, on="key", include_nulls=True)
        if not is_whole:
            return pl.concat([posts, snapshot.removals(rows.filter(removed_in=number)["key"])])
        version.is_whole = True
        return _with_retweets_linked(posts) if number > 1 else posts

    store_all(versions, layer_of)


def _with_retweets_linked(posts: pl.DataFrame) -> pl.DataFrame:
    """The first release linked an `RT @name:` to an original from another import in the snapshot alone."""
    columns = ("id", "author", "text", "created_at")
    loose = posts.filter(pl.col("retweet_of") == "", pl.col("text").str.starts_with("RT @"))
    links: dict[str, str] = match_retweets(loose.select(columns).rows(), posts.select(columns).iter_rows())
    linked = pl.col("id").replace_strict(links, default=pl.col("retweet_of"), return_dtype=pl.String)
    return posts.with_columns(retweet_of=linked) if links else posts
