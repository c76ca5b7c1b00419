"""A table as a frame of strings, for those with millions of short rows."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

import polars as pl

from annotation.formats.decoding import TextFile
from annotation.formats.json_records import is_json
from annotation.formats.names import name_key
from annotation.formats.options import ReadOptions
from annotation.formats.record import Rejected
from annotation.formats.report import Report
from annotation.formats.sources import find_sources
from annotation.formats.tables import is_binary_table, read_table
from annotation.formats.tables.delimited import open_delimited

# Below this size the row reader is as quick.
BULK_BYTES = 100_000


@dataclass
class Frame:
    """What `read_table` gives, by column: `cells` are stripped, and null where empty."""

    name: str
    cells: pl.DataFrame
    lines: pl.Series
    has_header: bool
    rejected: list[Rejected]
    notes: list[str]
    sheets: list[str] = field(default_factory=list)


def read_frame(path: Path | str, expected: Sequence[str] = (), sheet: str | None = None) -> Frame:
    if Path(path).stat().st_size >= BULK_BYTES and (frame := _in_bulk(Path(path), expected)):
        return frame
    table = read_table(path, expected, options=ReadOptions(sheet=sheet))
    columns = (
        pl.Series(name, [row.cells[position] for row in table.rows], pl.String)
        for position, name in enumerate(table.columns)
    )
    lines = pl.Series("line", [row.line for row in table.rows], pl.Int64)
    return Frame(
        table.name,
        _stripped(pl.DataFrame(list(columns))),
        lines,
        table.has_header,
        table.rejected,
        table.notes,
        table.sheets,
    )


def _in_bulk(path: Path, expected: Sequence[str]) -> Frame | None:
    """The frame of a delimited file with nothing in it that two parsers could read differently."""
    report = Report()
    source, *others = find_sources(path, report)
    if others or is_binary_table(source) or is_json(text := TextFile(source, ReadOptions(), report)):
        return None
    table = open_delimited(text, frozenset(map(name_key, expected)))
    line, first = next(table.rows(report), (0, []))
    if len(first) < 2 or line != 1 + table.has_header or text.encoding not in ("utf-8", "utf-8-sig"):
        return None
    with source.open() as stream:
        header = stream.readline() if table.has_header else b""
        body = stream.read().removeprefix(b"\xef\xbb\xbf").rstrip(b"\r\n")
    first_line = body[: body.find(b"\n")].decode(errors="replace").rstrip("\r")
    mark = next((mark for mark in ",;\t|" if first_line.split(mark) == first), None)
    if not mark or table.marks_missing or any(sign in body for sign in (b'"', b"\0", b"`")):
        return None
    if b"\r" in body and body.count(b"\r") != body.count(b"\r\n"):
        return None
    try:
        cells = pl.read_csv(
            body,
            has_header=False,
            separator=mark,
            quote_char=None,
            schema=dict.fromkeys(table.columns, pl.String),
        )
    except pl.exceptions.PolarsError:
        return None
    is_guarded = b"'" in body and any(column.str.starts_with("'").any() for column in cells)
    if not body.isascii() or any(space in body for space in b" \t\v\f".replace(mark.encode(), b"")):
        cells = _stripped(cells)
    repeats_header = bool(header) and (cells.to_series() == table.columns[0]).any()
    if (
        is_guarded
        or repeats_header
        or cells.select(pl.all_horizontal(pl.selectors.all().is_null()).any()).item()
    ):
        return None
    return Frame(
        source.name,
        cells,
        pl.int_range(line, line + len(cells), eager=True),
        table.has_header,
        [],
        report.notes,
    )


def _stripped(cells: pl.DataFrame) -> pl.DataFrame:
    return pl.DataFrame([column.str.strip_chars().replace("", None) for column in cells])
