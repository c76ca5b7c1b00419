"""Posts and rejected rows as frames, to write out."""

from collections.abc import Iterable, Sequence

import polars as pl

from annotation.formats.record import POST_COLUMNS, Post, Rejected


def posts_frame(posts: Sequence[Post], extra_columns: Iterable[str] | None = None) -> pl.DataFrame:
    """`POST_COLUMNS`, then the source's other columns. Batches of one table need the same `extra_columns`."""
    types = {
        "created_at": pl.Datetime("us", "UTC"),
        "time_is_from_id": pl.Boolean(),
        **dict.fromkeys(("mentions", "hashtags", "urls"), pl.List(pl.String)),
    }
    columns = {
        name: _series([getattr(post, name) for post in posts], types.get(name)) for name in POST_COLUMNS
    }
    if extra_columns is None:
        extra_columns = dict.fromkeys(name for post in posts for name in post.extra)
    for source_name in extra_columns:
        name = source_name
        while name in columns:
            name = f"source_{name}"
        columns[name] = _series([post.extra.get(source_name, "") for post in posts], None)
    return pl.DataFrame(columns)


def rejected_frame(rows: Sequence[Rejected]) -> pl.DataFrame:
    schema = {"file": pl.String, "line": pl.Int64, "cause": pl.String, "raw": pl.String}
    return pl.DataFrame({name: [getattr(row, name) for row in rows] for name in schema}, schema)


def _series(values: list, dtype: pl.DataType | None) -> pl.Series:
    if dtype == pl.List:
        # Polars builds a list column from Python lists fifty times slower than it splits a string.
        joined = pl.Series(["\0".join(value) or None for value in values], dtype=pl.String)
        return joined.str.split("\0").fill_null([])
    return pl.Series(values, dtype=dtype or pl.String)
