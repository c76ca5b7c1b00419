"""Posts as tables to download, in the columns of `topicsite convert`."""

from collections.abc import Iterator, Sequence

import orjson
import polars as pl

from annotation.datasets.models import Post, Version
from annotation.formats.record import POST_COLUMNS

BATCH = 20_000


def post_batches(
    version: Version, rows: pl.Series, added: pl.DataFrame, is_blind: bool = False, added_first: bool = False
) -> Iterator[pl.DataFrame]:
    """Those rows of the version with the `added` columns. Imported columns could unblind a coder."""
    for start in range(0, max(len(rows), 1), BATCH):
        posts = version.frame[rows.slice(start, BATCH)]
        own = posts.select(name for name in POST_COLUMNS if not (is_blind and name == "label")).get_columns()
        if version.extra_columns and not is_blind:
            own += _extra_columns(posts["key"].to_list(), version.extra_columns)
        more = added.slice(start, BATCH).get_columns()
        table: dict[str, pl.Series] = {}
        for column in more + own if added_first else own + more:
            name = column.name
            while name in table:
                name = f"source_{name}" if any(column is each for each in own) else f"{name}_"
            table[name] = column
        yield pl.DataFrame(table)


def _extra_columns(keys: list[int], names: Sequence[str]) -> list[pl.Series]:
    stored = dict(Post.objects.filter(pk__in=keys).values_list("pk", "extra"))
    objects = [orjson.loads(stored[key] or "{}") for key in keys]
    return [pl.Series(name, [each.get(name, "") for each in objects], pl.String) for name in names]
