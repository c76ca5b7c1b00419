"""Posts as tables to download, in the columns of `topicsite convert`."""

from collections.abc import Iterator

import polars as pl
from django.http import HttpRequest

from annotation.datasets.columns import cells_of, columns_of
from annotation.datasets.models import Version
from annotation.formats.record import POST_COLUMNS

BATCH = 20_000
CELLS_A_BATCH = 500_000
BYTES_A_BATCH = 4_000_000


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
    most = min(BATCH, CELLS_A_BATCH // (len(POST_COLUMNS) + len(further) + added.width) + 1)
    # How long the further cells are shows only as they are read.
    start, size = 0, min(most, 500) if further else most
    while start < max(len(rows), 1):
        lengths = version.frame["text"].gather(rows.slice(start, size)).str.len_bytes().cast(pl.Int64)
        size = int((lengths.cum_sum() <= BYTES_A_BATCH).sum()) or 1
        posts = version.frame[rows.slice(start, size)]
        own = posts.select(name for name in POST_COLUMNS if not (is_blind and name == "label")).get_columns()
        for each, cells in zip(further, cells_of(version, posts, further), strict=True):
            if is_typed:
                own.append(each.typed(cells))
            else:  # With thousands of columns, even a call that fills nothing counts.
                own.append(cells.fill_null("") if cells.has_nulls() else cells)
        more = added.slice(start, size).get_columns()
        table: dict[str, pl.Series] = {}
        for column in more + own if added_first else own + more:
            name = column.name
            while name in table:
                name = f"source_{name}" if any(column is each for each in own) else f"{name}_"
            table[name] = column
        yield (batch := pl.DataFrame(table))
        start += size
        size = min(most, int(size * BYTES_A_BATCH // (batch.estimated_size() + 1)) + 1)


def keeps_types(request: HttpRequest) -> bool:
    """The other formats give each further column as it was written."""
    return request.GET.get("format") == "parquet"
