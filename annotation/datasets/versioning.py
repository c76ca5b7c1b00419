"""What is stored with a version: its snapshot, its search index and its profile."""

from concurrent.futures import ThreadPoolExecutor

import polars as pl

from annotation.datasets.models import Version
from annotation.datasets.profile import profile_of
from annotation.datasets.search import build_index
from annotation.datasets.snapshot import snapshot_of
from annotation.formats.retweets import match_retweets
from topicsite import files

STORED_FIELDS = ("post_count", "profile", "posts_file", "index_file")


def posts_of(version: Version, added: list[pl.DataFrame] | None = None) -> pl.DataFrame:
    """For a version that has no snapshot yet."""
    posts = snapshot_of(version.dataset_id, version.number, added)
    return _with_retweets_linked(posts) if version.number > 1 else posts


def store(version: Version, posts: pl.DataFrame) -> None:
    """Write new files, and set the version's `STORED_FIELDS` without saving it."""
    folder = f"{version.dataset.folder}/versions/{version.number}"
    with ThreadPoolExecutor(1) as pool:
        index = pool.submit(build_index, posts)
        version.post_count, version.profile = len(posts), profile_of(posts)
        version.posts_file = files.save_frame(folder, posts)
        version.index_file = files.save_frame(folder, index.result())


def _with_retweets_linked(posts: pl.DataFrame) -> pl.DataFrame:
    """A reader links `RT @name:` within its own files; the original may have come in another import."""
    columns = ("id", "author", "text", "created_at")
    loose = posts.filter(pl.col("retweet_of") == "", pl.col("text").str.starts_with("RT @"))
    links: dict[str, str] = match_retweets(loose.select(columns).rows(), posts.select(columns).iter_rows())
    linked = pl.col("id").replace_strict(links, default=pl.col("retweet_of"), return_dtype=pl.String)
    return posts.with_columns(retweet_of=linked) if links else posts
