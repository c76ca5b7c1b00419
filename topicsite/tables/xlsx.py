"""A one-sheet workbook, written a row at a time so that memory does not grow with it."""

import math
import re
import tempfile
from collections.abc import Iterable, Iterator
from typing import IO, Any

import polars as pl

from topicsite.errors import InputError

MAX_ROWS = 1_048_576
MAX_COLUMNS = 16_384
MAX_CELL_CHARACTERS = 32_767
CELLS_AT_ONCE = 50_000
_ADVICE = "Choose CSV, JSON Lines or Parquet."

# A sheet writes a control character as _x000D_. XlsxWriter protects text that looks so, except where
# it runs into another such escape; that text is written in runs, none of which holds a whole escape.
_CONTROL = r"[\0-\x08\x0b-\x1f\ufffe\uffff]"
_RUNS_INTO_AN_ESCAPE = re.compile(rf"_x[0-9a-fA-F]{{4}}(?:_x[0-9a-fA-F]{{4}}|{_CONTROL})")
_INSIDE_AN_ESCAPE = re.compile(r"(?<=_)(?=x[0-9a-fA-F]{4})")


def write_xlsx(batches: Iterable[pl.DataFrame], stream: IO[bytes]) -> None:
    from xlsxwriter import Workbook
    from xlsxwriter.exceptions import FileCreateError

    with tempfile.TemporaryDirectory() as folder:
        try:
            with Workbook(stream, {"constant_memory": True, "tmpdir": folder, "use_zip64": True}) as book:
                _fill(book, _rows(batches))
        except FileCreateError as error:
            raise error.args[0] from None


def _fill(book: Any, rows: Iterator[Iterable[Any]]) -> None:
    sheet, plain = book.add_worksheet(), book.add_format()
    # The quote prefix keeps a cell text even after someone edits it.
    as_text = book.add_format({"quote_prefix": True})
    for row, values in enumerate(rows):
        for column, value in enumerate(values):
            if value is None:
                continue
            if isinstance(value, bool):
                sheet.write_boolean(row, column, value)
            elif not isinstance(value, str) and _fits(value):
                sheet.write_number(row, column, value)
            elif "_x" in (text := _as_text(value)) and _RUNS_INTO_AN_ESCAPE.search(text):
                sheet.write_rich_string(row, column, plain, *_runs(text, row), as_text)
            else:
                sheet.write_string(row, column, text, as_text)


def _runs(text: str, row: int) -> list[str]:
    if re.search(_CONTROL, text):  # In runs, XlsxWriter would escape it twice.
        raise InputError(f"Row {row + 1:,} has control characters that Excel would misread. {_ADVICE}")
    return _INSIDE_AN_ESCAPE.split(text)


def _fits(number: float) -> bool:
    """A spreadsheet keeps fifteen digits, and has no infinity."""
    return abs(number) < 1e15 if isinstance(number, int) else math.isfinite(number)


def _as_text(value: object) -> str:
    return "NaN" if value != value else str(value)


def _rows(batches: Iterable[pl.DataFrame]) -> Iterator[Iterable[Any]]:
    written = 0
    for batch in batches:
        if not written:
            yield batch.columns
            written = 1
        _check(batch, written)
        yield from batch.iter_rows(buffer_size=CELLS_AT_ONCE // max(batch.width, 1))
        written += batch.height


def _check(batch: pl.DataFrame, rows_above: int) -> None:
    if rows_above + batch.height > MAX_ROWS or batch.width > MAX_COLUMNS:
        raise InputError(
            f"An Excel sheet holds at most {MAX_ROWS:,} rows and {MAX_COLUMNS:,} columns. {_ADVICE}"
        )
    for column in batch.select(pl.col(pl.String)):
        long_cells = column.filter(column.str.len_bytes() > MAX_CELL_CHARACTERS)
        if any(len(cell.encode("utf-16-le")) > 2 * MAX_CELL_CHARACTERS for cell in long_cells):
            raise InputError(
                f"An Excel cell holds at most {MAX_CELL_CHARACTERS:,} characters, "
                f"and the column “{column.name}” has a longer one. {_ADVICE}"
            )
