"""A post with its copies and retweets is one unit, so they share a topic and count once."""

from dataclasses import dataclass

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from analysis.engine.corpus import Corpus
from annotation.text.column import as_column
from annotation.text.copies import copy_column

_CUT_OFF = r"(?:h|ht|htt|https?:?/?)?\.\.\.$"
_SHORTEST_CUT_COPY = 60


@dataclass(frozen=True)
class Units:
    """Units in an order that their texts set, so that evidence which is switched off leaves no trace.

    Attributes
    ----------
    of_post : (n_posts,) each post's unit.
    posts : (n_units,) the post that speaks for each unit: its fullest text, by preference no retweet.
    times : (n_units,) when each first appeared, or NaN.
    threads : (n_units,) a number from 0 that the units of one conversation share.
    """

    of_post: NDArray[np.int32]
    posts: NDArray[np.intp]
    times: NDArray[np.float64]
    threads: NDArray[np.int32]

    def __len__(self) -> int:
        return len(self.posts)


def units_of(corpus: Corpus) -> Units:
    """The units of a corpus."""
    return corpus.memo("units", lambda: _units(corpus))


def _units(corpus: Corpus) -> Units:
    table = pl.DataFrame(
        {
            "key": copy_column(corpus.texts),
            "text": as_column(corpus.texts),
            "parent": as_column(corpus.reply_to),
            "author": as_column(corpus.authors),
        },
        schema=dict.fromkeys(("key", "text", "parent", "author"), pl.String),
    ).with_row_index("row")
    # Ranks stand for the strings, which a sort by several columns would copy.
    table = table.with_columns(pl.col("text").rank("dense"), copy=pl.col("key").rank("dense"))
    corpus.memo("copies", table["copy"].to_numpy)
    retweeted = corpus.parents(corpus.retweet_of)
    groups = _joined([_copied(table), retweeted, _blank_twins(table, corpus)])
    speakers = (
        table.with_columns(
            group=groups, retweet=retweeted >= 0, shortness=-pl.col("key").str.len_bytes().cast(int)
        )
        .sort("retweet", "shortness", "copy", "text", "parent", "author", "row")
        .unique("group", keep="first", maintain_order=True)
    )
    posts = speakers["row"].to_numpy().astype(np.intp)
    of_post = np.argsort(groups[posts]).astype(np.int32)[groups]
    times = np.full(len(posts), np.nan)
    np.fmin.at(times, of_post, corpus.times)
    threads = _joined([corpus.parents(corpus.reply_to), corpus.parents(corpus.quote_of), retweeted])[posts]
    _, first_units, numbers = np.unique(threads, return_index=True, return_inverse=True)
    return Units(of_post, posts, times, np.argsort(np.argsort(first_units)).astype(np.int32)[numbers])


def _copied(table: pl.DataFrame) -> NDArray[np.int32]:
    """For each post, another that it copies, whole or cut off with an ellipsis, or -1."""
    key, stem = pl.col("key"), pl.col("stem")
    # A slice shares the key's bytes.
    stem_of_key = key.str.head(
        key.str.len_chars() - key.str.extract(_CUT_OFF, 0).str.len_chars().fill_null(0)
    )
    is_cut_off = (stem != key) & (stem.str.len_chars() >= _SHORTEST_CUT_COPY)
    copies = (key == key.shift(-1)) | (is_cut_off & stem.shift(-1).str.starts_with(stem))
    ordered = (
        table.select("row", "copy", key, stem=stem_of_key)
        .sort(stem.rank("dense"), "copy", "row", descending=[False, True, False])
        .select("row", source=pl.when(copies & (key != "")).then(pl.col("row").shift(-1).cast(pl.Int32)))
    )
    return ordered.sort("row")["source"].fill_null(-1).to_numpy()


def _blank_twins(table: pl.DataFrame, corpus: Corpus) -> NDArray[np.int32]:
    """For each post with no text, the first that has the same author, parent and time too. Otherwise -1."""
    first = pl.col("row").cast(pl.Int32).min().over("parent", "author", "time", "retweeted")
    blanks = table.with_columns(time=corpus.times, retweeted=corpus.parents(corpus.retweet_of)).filter(key="")
    twins = np.full(len(table), -1, np.int32)
    twins[blanks["row"].to_numpy()] = blanks.select(first).to_series().to_numpy()
    return twins


def _joined(pointers: list[NDArray[np.int32]]) -> NDArray[np.int32]:
    """A number from 0 for each post, shared with whatever it points at."""
    n_posts = len(pointers[0])
    targets = np.concatenate(pointers)
    linked = np.flatnonzero(targets >= 0)
    size = max(n_posts, int(targets.max(initial=0)) + 1)
    links = sparse.csr_array(
        (np.ones(len(linked), bool), (linked % n_posts, targets[linked])), shape=(size, size)
    )
    return np.unique(connected_components(links, directed=False)[1][:n_posts], return_inverse=True)[1].astype(
        np.int32
    )
