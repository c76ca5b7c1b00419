"""A version's posts as one table in columns, which is what searches, charts and runs read."""

from collections.abc import Iterator, Sequence

import polars as pl
from django.db import connection

from annotation.datasets.models import Post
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


def snapshot_of(dataset_id: int, version: int, added: list[pl.DataFrame] | None = None) -> pl.DataFrame:
    """Oldest first; posts with no time come last, and ties keep the order of import.

    An import passes the `framed` rows that it has just `added`, which spares reading them back.
    """
    parts = [framed([], []), *_read(dataset_id, version - 1 if added else version), *(added or ())]
    return pl.concat(parts).sort("created_at", "key", nulls_last=True)


def _read(dataset_id: int, version: int) -> Iterator[pl.DataFrame]:
    # Through the ORM, parsing the times row by row would take longer than all the rest.
    instead = {"created_at": "CAST(created_at AS TEXT)", "extra": "''"}
    statement = (
        f"SELECT {', '.join(instead.get(name, name) for name in COLUMNS)}, id FROM {Post._meta.db_table} "
        "WHERE dataset_id = %s AND version <= %s"
    )
    if version:
        with connection.chunked_cursor() as cursor:
            cursor.execute(statement, [dataset_id, version])
            while rows := cursor.fetchmany(BATCH):
                yield framed(rows, [row[-1] for row in rows])
