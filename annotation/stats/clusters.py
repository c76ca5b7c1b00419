"""Which posts are not independent of each other: those of one author, or of one thread or text."""

from collections.abc import Callable
from typing import Protocol

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from annotation.text.copies import copy_column

AUTHORS, THREADS = "authors", "threads"
LINKS = ("id", "reply_to", "retweet_of")

Mask = NDArray[np.bool_]


class Columns(Protocol):
    """A frame, or whatever gives a column of strings only when asked for it."""

    def __getitem__(self, name: str, /) -> pl.Series: ...


def clusters_of(
    posts: Columns, by_author: bool = True, threads_of: Callable[[Mask], NDArray[np.integer]] | None = None
) -> tuple[NDArray[np.int32], str]:
    """A number from 0 for each post, and whether most stand for `AUTHORS` or for `THREADS` and copies.

    Posts with no author go by thread and copies, and so do all if there is only one author.
    `threads_of` stands in for `threads_among` these posts.
    """
    numbers = author_numbers(posts)
    if not by_author or numbers.max(initial=0) < 1:
        numbers = np.full(len(numbers), -1, np.int32)
    if (is_nobodys := numbers < 0).any():
        threads = threads_of(is_nobodys) if threads_of else threads_among(posts, is_nobodys)
        numbers[is_nobodys] = numbers.max() + 1 + threads
    return numbers, THREADS if is_nobodys.sum() * 2 > len(numbers) else AUTHORS


def threads_among(posts: Columns, is_wanted: Mask) -> NDArray[np.int32]:
    return thread_numbers(pl.DataFrame([posts[name] for name in (*LINKS, "text")]).filter(is_wanted))


def author_numbers(posts: Columns) -> NDArray[np.int32]:
    """From 0, or -1 for a post with no author. Case and a leading @ make no other author."""
    name = posts["author"].str.strip_chars().str.strip_chars_start("@＠").str.to_lowercase()
    return _numbered(name.replace("[deleted]", ""))


def thread_numbers(posts: pl.DataFrame) -> NDArray[np.int32]:
    """A number from 0 for each post, shared by those of one thread, by retweets and by copies."""
    count = len(posts)
    ids = _numbered(pl.concat(posts[name] for name in LINKS))
    copies = _numbered(copy_column(posts["text"]))
    # Each post is linked to a node for each id that it has or names, and to one for its text.
    nodes = np.concatenate([ids, np.where(copies < 0, -1, copies + ids.max(initial=0) + 1)])
    rows, size = np.tile(np.arange(count), len(LINKS) + 1)[nodes >= 0], count + nodes.max(initial=0) + 1
    links = sparse.csr_array((np.ones(len(rows), bool), (rows, nodes[nodes >= 0] + count)), (size, size))
    return connected_components(links, directed=False)[1][:count]


def author_weights(
    cluster: NDArray[np.integer], group: NDArray[np.integer] | None = None
) -> NDArray[np.float64]:
    """Weights under which each cluster's posts count as one, in each group where it has any."""
    cells = (
        cluster if group is None else (group.astype(np.int64) + 1) * (cluster.max(initial=0) + 1) + cluster
    )
    _, places, sizes = np.unique(cells, return_inverse=True, return_counts=True)
    return 1 / sizes[places]


def _numbered(names: pl.Series) -> NDArray[np.int32]:
    """By first appearance, which unlike a rank needs no sorting of strings. An empty name gets -1."""
    first = pl.when(pl.col("name") != "").then(pl.col("index").first().over("name"))
    numbers = names.to_frame("name").with_row_index().select(first.rank("dense").fill_null(0))
    return np.array(numbers.to_series(), np.int32) - 1
