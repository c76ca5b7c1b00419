"""Posts as tables to download, in the columns of `topicsite convert`."""

from collections.abc import Iterator, Sequence

import orjson
import polars as pl

from annotation.datasets.models import Post, Version
from annotation.exhibits.table import distinct_names
from annotation.formats.writing import POST_COLUMNS

BATCH = 20_000


def post_batches(
    version: Version, rows: pl.Series, added: pl.DataFrame, is_blind: bool = False
) -> Iterator[pl.DataFrame]:
    """Those rows of the version with the `added` columns last. Imported columns could unblind a coder."""
    for start in range(0, max(len(rows), 1), BATCH):
        posts = version.frame[rows.slice(start, BATCH)]
        columns = posts.select(
            name for name in POST_COLUMNS if not (is_blind and name == "label")
        ).get_columns()
        if version.extra_columns and not is_blind:
            columns += _extra_columns(posts["key"].to_list(), version.extra_columns)
        columns += added.slice(start, BATCH).get_columns()
        names = distinct_names([column.name for column in columns])
        yield pl.DataFrame(dict(zip(names, columns, strict=True)))


def _extra_columns(keys: list[int], names: Sequence[str]) -> list[pl.Series]:
    stored = dict(Post.objects.filter(pk__in=keys).values_list("pk", "extra"))
    objects = [orjson.loads(stored[key] or "{}") for key in keys]
    return [pl.Series(name, [each.get(name, "") for each in objects], pl.String) for name in names]
