"""A version's posts as one table in columns, which is what searches, charts and runs read."""

from collections.abc import Iterable, Sequence

import polars as pl
from django.db import connection

from annotation.datasets.models import EarlierCopy, Post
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
BATCH = 20_000
_STORED = {
    **dict.fromkeys(("source_id", "created_at", *TEXTS[1:], *LISTS), pl.String()),
    **dict.fromkeys(("time_is_from_id", "is_context"), pl.Boolean()),
}


def framed(rows: Sequence[Row], keys: Sequence[int]) -> pl.DataFrame:
    """Stored rows in a snapshot's columns."""
    time = pl.col("created_at").str.strip_suffix("+00")
    columns = dict(zip(COLUMNS, zip(*rows, strict=True), strict=False))
    posts = pl.DataFrame(
        pl.Series(name, columns.get(name), kind) for name, kind in _STORED.items()
    ).with_columns(
        time.str.to_datetime("%Y-%m-%d %H:%M:%S%.f", time_unit="us", time_zone="UTC"),
        pl.col(*LISTS).replace("", None).str.split("\n").fill_null([]),
        id="source_id",
        key=pl.Series(keys, dtype=pl.Int64),
    )
    return posts.filter(~pl.col("is_context")).select(SCHEMA.names())


def removals(keys: Iterable[int]) -> pl.DataFrame:
    """The rows by which a layer removes posts."""
    only_keys = pl.DataFrame({"key": list(keys)}, {"key": pl.Int64})
    return pl.concat([framed([], []), only_keys], how="diagonal")


def read(model: type[Post | EarlierCopy], dataset_id: int, key: str, *numbers: str) -> pl.DataFrame:
    """A dataset's rows in a snapshot's columns, followed by these columns of numbers."""
    # Through the ORM, parsing the times row by row would take longer than all the rest.
    instead = {"created_at": "CAST(created_at AS TEXT)", "extra": "''"}
    names = [*(instead.get(name, name) for name in COLUMNS), *numbers, key]
    statement = (
        f"SELECT {', '.join(names)} FROM {model._meta.db_table} WHERE dataset_id = %s AND NOT is_context"
    )

    def part(rows: Sequence[Row]) -> pl.DataFrame:
        return framed(rows, [row[-1] for row in rows]).with_columns(
            pl.Series(name, [row[place] for row in rows], pl.Int64)
            for place, name in enumerate(numbers, len(COLUMNS))
        )

    parts = [part([])]
    with connection.chunked_cursor() as cursor:
        cursor.execute(statement, [dataset_id])
        while rows := cursor.fetchmany(BATCH):
            parts.append(part(rows))
    return pl.concat(parts)
