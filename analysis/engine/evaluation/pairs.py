"""Pairs of posts by the time between them, counted without being listed."""

import numpy as np
import polars as pl
from numpy.typing import NDArray

# The upper end of each range of gaps, in seconds. The last range has none.
GAPS = {
    "under 1 min": 60,
    "1 to 5 min": 300,
    "5 to 20 min": 1200,
    "20 to 60 min": 3600,
    "1 to 6 h": 6 * 3600,
    "6 to 24 h": 24 * 3600,
    "1 to 7 days": 7 * 24 * 3600,
    "over 7 days": None,
}
EDGES = [edge for edge in GAPS.values() if edge]

Counts = NDArray[np.int64]


def pairs_by_gap(rows: pl.DataFrame, *shared: str) -> Counts:
    """For each of `GAPS`, the pairs of rows that are equal in some columns. `second` is a whole number."""
    if rows.is_empty():
        return np.zeros(len(GAPS), np.int64)
    rows = rows.sort(*shared, "second")
    kinds = rows.select(pl.struct(shared).rle_id()).to_series().to_numpy() if shared else np.zeros(len(rows))
    seconds = rows["second"].to_numpy() - rows["second"].to_numpy().min()
    span = int(seconds.max()) + 1
    # On one line, with the kinds so far apart that no gap reaches from one to the next.
    line = kinds.astype(np.int64) * 2 * span + seconds
    not_later = len(line) * (len(line) + 1) // 2
    under = [np.searchsorted(line, line + min(edge, span)).sum() - not_later for edge in (*EDGES, span)]
    return np.diff(under, prepend=0)


def mention_pairs(posts: pl.DataFrame) -> tuple[Counts, Counts]:
    """By gap, the pairs linked by a mention, and those of them with one label.

    A mention links two posts if both name a person, or one names the other's author. A pair counts once for
    each person that links it. `posts` has `second`, `label`, `author` and `mentions`, with handles folded.
    """
    posts = posts.with_row_index("row")
    named = posts.select("row", "second", "label", person="mentions").explode("person").drop_nulls().unique()
    wrote = posts.select("row", "second", "label", person="author").filter(pl.col("person") != "")
    only_wrote = wrote.join(named, on=["row", "person"], how="anti")
    everyone = pl.concat([named, only_wrote])
    linked, alike = (
        pairs_by_gap(everyone, *shared) - pairs_by_gap(only_wrote, *shared)
        for shared in (["person"], ["person", "label"])
    )
    return linked, alike
