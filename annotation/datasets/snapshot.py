"""A version's posts as one table in columns, which is what searches, charts and runs read."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import polars as pl

from annotation.datasets.storing import COLUMNS
from topicsite.bulk import Row

TEXTS = ("id", "author", "text", "reply_to", "retweet_of", "quote_of", "label", "language")
LISTS = ("mentions", "hashtags", "urls")
SCHEMA = pl.Schema(
    {
        "key": pl.Int64(),
        "created_at": pl.Datetime("us", "UTC"),
        **dict.fromkeys(TEXTS, pl.String()),
        **dict.fromkeys(LISTS, pl.List(pl.String)),
        "time_is_from_id": pl.Boolean(),
    }
)
_STORED = {
    **dict.fromkeys(("source_id", "created_at", *TEXTS[1:], *LISTS), pl.String()),
    **dict.fromkeys(("time_is_from_id", "is_context"), pl.Boolean()),
}


def framed(rows: Sequence[Row], keys: Sequence[int]) -> pl.DataFrame:
    """Stored rows in a snapshot's columns."""
    return of_columns(dict(zip(COLUMNS, zip(*rows, strict=True), strict=False)), keys)


def of_columns(columns: Mapping[str, Sequence[Any]], keys: Sequence[int], *numbers: str) -> pl.DataFrame:
    """The same from their columns, followed by these columns of numbers."""
    time = pl.col("created_at").str.strip_suffix("+00")
    posts = pl.DataFrame(
        pl.Series(name, columns.get(name), kind)
        for name, kind in (_STORED | dict.fromkeys(numbers, pl.Int64())).items()
    ).with_columns(
        time.str.to_datetime("%Y-%m-%d %H:%M:%S%.f", time_unit="us", time_zone="UTC"),
        pl.col(*LISTS).replace("", None).str.split("\n").fill_null([]),
        id="source_id",
        key=pl.Series(keys, dtype=pl.Int64),
    )
    return posts.filter(~pl.col("is_context")).select(*SCHEMA, *numbers)


def removals(keys: Iterable[int]) -> pl.DataFrame:
    """The rows by which a layer removes posts."""
    only_keys = pl.DataFrame({"key": list(keys)}, {"key": pl.Int64})
    return pl.concat([framed([], []), only_keys], how="diagonal")
