"""Any table, as people save it: column names, and rows of strings with their line numbers."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from annotation.formats.decoding import TextFile
from annotation.formats.json_records import is_json
from annotation.formats.names import name_key
from annotation.formats.options import ReadOptions
from annotation.formats.record import Rejected
from annotation.formats.report import Report
from annotation.formats.sources import Source, find_sources, is_workbook
from annotation.formats.tables.delimited import open_delimited
from annotation.formats.tables.layout import OpenTable, find_column
from annotation.formats.tables.records import open_json_table, open_parquet
from annotation.formats.tables.workbook import open_workbook
from topicsite.errors import InputError


class TableRow(NamedTuple):
    line: int
    cells: list[str]


@dataclass
class Table:
    name: str
    columns: list[str]
    rows: list[TableRow]
    has_header: bool
    rejected: list[Rejected]
    notes: list[str] = field(default_factory=list)
    sheets: list[str] = field(default_factory=list)

    def find(self, *names: str) -> int | None:
        """The index of the first of these columns that the table has, in any case or spacing."""
        return find_column(self.columns, names)


def read_table(
    path: Path | str,
    expected: Iterable[str] = (),
    *,
    header: bool | None = None,
    options: ReadOptions | None = None,
) -> Table:
    """Read a whole table. `expected` column names help to find the header under a title."""
    report, options = Report(), options or ReadOptions()
    source, *others = find_sources(Path(path), report)
    if others:
        raise InputError(f"{Path(path).name} holds {len(others) + 1} files. Give the one table.")
    known = frozenset(map(name_key, expected))
    if is_binary_table(source):
        table = open_binary_table(source, known, options, report, header)
    else:
        text = TextFile(source, options, report)
        header_row = options.header_row_of(source.name)
        table = (
            open_json_table(text, known) if is_json(text) else open_delimited(text, known, header, header_row)
        )
    rows = [TableRow(line, [cell or "" for cell in cells]) for line, cells in table.rows(report)]
    if table.as_written:
        report.quote_rejected(source.name, table.as_written)
    return Table(
        source.name, table.columns, rows, table.has_header, report.rejected, report.notes, table.sheets
    )


def open_binary_table(
    source: Source, known: frozenset[str], options: ReadOptions, report: Report, header: bool | None = None
) -> OpenTable:
    if is_workbook(source):
        return open_workbook(source, known, options, report, header)
    return open_parquet(source)


def is_binary_table(source: Source) -> bool:
    """A workbook or a Parquet file."""
    return source.head(5) in (b"PAR1\x15", b"PAR1\x19") or is_workbook(source)
