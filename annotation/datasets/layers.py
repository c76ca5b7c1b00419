"""A version's posts and search index, put together from the files of the imports that led to it.

The lowest layer holds every post. Each one above holds the posts that its import added or changed, and
a row with nothing but a `key` for each that it removed.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import polars as pl

from topicsite import files
from topicsite.memory import kept

VERSIONS_KEPT = 4
TOKENS_A_BATCH = 4096


class Layer(NamedTuple):
    posts_file: str
    index_file: str


Layers = tuple[Layer, ...]


class Index:
    """Each part is a layer's `search.build_index` and its tokens, with the version's row, or null, for each
    of its own. Only the tokens are held, since their uses take more room than the posts.
    """

    def __init__(self, parts: Sequence[tuple[pl.LazyFrame, pl.Series, pl.Series | None]]) -> None:
        self._parts = parts

    def uses(self, token: str, is_prefix: bool = False) -> pl.DataFrame:
        """The `row` and `place` of each use."""
        found = []
        for index, tokens, rows in self._parts:
            start = tokens.search_sorted(token)
            end = tokens.search_sorted(token + "\U0010ffff" if is_prefix else token, side="right")
            if start < end:
                row, place = (
                    each.explode()
                    for each in index.select("row", "place").slice(start, end - start).collect()
                )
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
    names = [layer.index_file for layer in layers]
    return Index(list(zip(map(files.scan_frame, names), map(_tokens, names), rows, strict=True)))


@kept(256)
def _tokens(index_file: str) -> pl.Series:
    return files.scan_frame(index_file).select("token").collect().to_series().rechunk()


@kept(VERSIONS_KEPT)
def _stacked_files(layers: Layers) -> pl.DataFrame:
    return stacked([files.scan_frame(layer.posts_file).collect() for layer in layers])


@kept(VERSIONS_KEPT)
def _rows_of_layers(layers: Layers) -> list[pl.Series]:
    frames = [
        files.scan_frame(layer.posts_file).select("key", "created_at", "id").collect() for layer in layers
    ]
    ends, standing = np.cumsum([len(frame) for frame in frames]), _standing(frames)
    rows = pl.repeat(None, int(ends[-1]), dtype=pl.UInt32, eager=True).scatter(
        standing, np.arange(len(standing))
    )
    return [rows[end - len(frame) : end] for frame, end in zip(frames, ends, strict=True)]


def _standing(frames: Sequence[pl.DataFrame]) -> pl.Series:
    """The places, among all the layers' rows, of those that make the version, in its order."""
    rows = pl.concat(frame.select("key", "created_at", "id") for frame in frames).with_row_index("place")
    return in_order(rows.filter(pl.col("key").is_last_distinct(), pl.col("id").is_not_null()))["place"]
