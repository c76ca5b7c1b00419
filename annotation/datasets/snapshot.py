"""A version's posts as one table in columns, which is what searches, charts and runs read."""

from collections.abc import Iterator

import polars as pl
from django.db import connection

from annotation.datasets.models import Post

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


def read_snapshot(dataset_id: int, version: int) -> pl.DataFrame:
    """Oldest first; posts with no time come last, and ties keep the order of import."""
    frame = pl.concat([pl.DataFrame(schema=SCHEMA), *_batches(dataset_id, version)])
    return frame.sort("created_at", "key", nulls_last=True)


def _batches(dataset_id: int, version: int) -> Iterator[pl.DataFrame]:
    # Through the ORM, parsing the times row by row would take longer than all the rest.
    statement = (
        f"SELECT id, CAST(created_at AS TEXT), source_id, {', '.join(TEXTS[1:] + LISTS)}, time_is_from_id "
        f"FROM {Post._meta.db_table} WHERE dataset_id = %s AND version <= %s AND NOT is_context"
    )
    stored = {**SCHEMA, **dict.fromkeys(("created_at", *LISTS), pl.String())}
    time = pl.col("created_at").str.strip_suffix("+00")
    with connection.chunked_cursor() as cursor:
        cursor.execute(statement, [dataset_id, version])
        while rows := cursor.fetchmany(BATCH):
            yield pl.DataFrame(rows, schema=stored, orient="row").with_columns(
                time.str.to_datetime("%Y-%m-%d %H:%M:%S%.f", time_unit="us", time_zone="UTC"),
                pl.col(*LISTS).replace("", None).str.split("\n").fill_null([]),
            )
