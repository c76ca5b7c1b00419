"""Posts as tables to download, in the columns of `topicsite convert`."""

from collections.abc import Iterator

import polars as pl
from django.http import HttpRequest

from annotation.datasets.columns import cells_of, columns_of
from annotation.datasets.models import Version
from annotation.formats.record import POST_COLUMNS

BATCH = 20_000


def post_batches(
    version: Version,
    rows: pl.Series,
    added: pl.DataFrame,
    is_blind: bool = False,
    added_first: bool = False,
    is_typed: bool = False,
) -> Iterator[pl.DataFrame]:
    """Those rows of the version with the `added` columns. Imported columns could unblind a coder."""
    further = [] if is_blind else list(columns_of(version).values())
    for start in range(0, max(len(rows), 1), BATCH):
        posts = version.frame[rows.slice(start, BATCH)]
        own = posts.select(name for name in POST_COLUMNS if not (is_blind and name == "label")).get_columns()
        for each, cells in zip(further, cells_of(version, posts, further), strict=True):
            own.append(each.typed(cells) if is_typed else cells.fill_null(""))
        more = added.slice(start, BATCH).get_columns()
        table: dict[str, pl.Series] = {}
        for column in more + own if added_first else own + more:
            name = column.name
            while name in table:
                name = f"source_{name}" if any(column is each for each in own) else f"{name}_"
            table[name] = column
        yield pl.DataFrame(table)


def keeps_types(request: HttpRequest) -> bool:
    """The other formats give each further column as it was written."""
    return request.GET.get("format") == "parquet"
