"""A version's posts and search index, put together from the files of the imports that led to it.

The lowest layer holds every post. Each one above holds the posts that its import added or changed, and
a row with nothing but a `key` for each that it removed.
"""

import threading
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import polars as pl
from cachetools import LRUCache, cached

from topicsite import files

VERSIONS_KEPT = 4


class Layer(NamedTuple):
    posts_file: str
    index_file: str


Layers = tuple[Layer, ...]


class Index:
    """Each part is a layer's `search.build_index`, with the version's row, or null, for each of its own."""

    def __init__(self, parts: Sequence[tuple[pl.DataFrame, pl.Series | None]]) -> None:
        self._parts = parts

    def uses(self, token: str, is_prefix: bool = False) -> pl.DataFrame:
        """The `row` and `place` of each use."""
        found = []
        for index, rows in self._parts:
            start = index["token"].search_sorted(token)
            end = index["token"].search_sorted(token + "\U0010ffff" if is_prefix else token, side="right")
            if start < end:
                row, place = (index[name][start:end].explode() for name in ("row", "place"))
                found.append(pl.DataFrame({"row": row if rows is None else rows.gather(row), "place": place}))
        if not found:
            return pl.DataFrame(schema={"row": pl.UInt32, "place": pl.UInt32})
        return pl.concat(found).drop_nulls("row")


def in_order(posts: pl.DataFrame) -> pl.DataFrame:
    """Oldest first; posts with no time come last, and ties keep the order of import."""
    return posts.sort("created_at", "key", nulls_last=True)


def stacked(frames: Sequence[pl.DataFrame]) -> pl.DataFrame:
    # Rows are gathered from one chunk seven times as fast as from several.
    return pl.concat(frames, rechunk=True)[_standing(frames)]


def posts_in(layers: Layers) -> pl.DataFrame:
    return files.load_frame(layers[0].posts_file) if len(layers) == 1 else _stacked_files(layers)


def index_of(layers: Layers) -> Index:
    rows = [None] if len(layers) == 1 else _rows_of_layers(layers)
    return Index([(files.load_frame(layer.index_file), own) for layer, own in zip(layers, rows, strict=True)])


@cached(LRUCache(VERSIONS_KEPT), condition=threading.Condition())
def _stacked_files(layers: Layers) -> pl.DataFrame:
    return stacked([files.load_frame(layer.posts_file) for layer in layers])


@cached(LRUCache(VERSIONS_KEPT), condition=threading.Condition())
def _rows_of_layers(layers: Layers) -> list[pl.Series]:
    frames = [files.load_frame(layer.posts_file) for layer in layers]
    ends, standing = np.cumsum([len(frame) for frame in frames]), _standing(frames)
    rows = pl.repeat(None, int(ends[-1]), dtype=pl.UInt32, eager=True).scatter(
        standing, np.arange(len(standing))
    )
    return [rows[end - len(frame) : end] for frame, end in zip(frames, ends, strict=True)]


def _standing(frames: Sequence[pl.DataFrame]) -> pl.Series:
    """The places, among all the layers' rows, of those that make the version, in its order."""
    rows = pl.concat(frame.select("key", "created_at", "id") for frame in frames).with_row_index("place")
    return in_order(rows.filter(pl.col("key").is_last_distinct(), pl.col("id").is_not_null()))["place"]
