"""Excel workbooks."""

import io
import re
import zipfile
from itertools import islice

from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from annotation.formats import limits
from annotation.formats.names import name_key
from annotation.formats.options import ReadOptions
from annotation.formats.report import Report
from annotation.formats.sources import UNPACKING_ERRORS, Source
from annotation.formats.tables.layout import ROWS_SEARCHED, OpenTable, Rows, body, find_layout
from annotation.formats.tables.records import cell_text
from topicsite.errors import InputError

_CELL_COLUMN = re.compile(rb""" r=["']([A-Za-z]+)""")
_CELL_ROW = re.compile(rb""" r=["'][A-Za-z]*(\d{1,12})""")


def open_workbook(
    source: Source, known: frozenset[str], options: ReadOptions, report: Report, header: bool | None
) -> OpenTable:
    """The sheet asked for, else the first with known column names, else the longest."""
    content, wanted = source.head(limits.WORKBOOK_BYTES + 1), options.sheet
    try:
        _check_size(source.name, content)
        book = CalamineWorkbook.from_filelike(io.BytesIO(content))
        names = [
            sheet.name
            for sheet in book.sheets_metadata
            if sheet.typ == SheetTypeEnum.WorkSheet and sheet.visible == SheetVisibleEnum.Visible
        ]
        if wanted and wanted not in book.sheet_names:
            raise InputError(f"{source.name} has no sheet “{wanted}”. Its sheets: {', '.join(names)}.")
        sheets = (
            book.get_sheet_by_name(name, load_merged_cells=False) for name in ([wanted] if wanted else names)
        )
        sheet = max(sheets, key=lambda sheet: _promise(sheet, known), default=None)
    except InputError:
        raise
    except (CalamineError, *UNPACKING_ERRORS) as error:
        raise InputError(f"{source.name} is a damaged or password-protected workbook: {error}") from error
    if sheet is None:
        raise InputError(f"{source.name} has no visible sheet.")
    if len(names) > 1 and not wanted:
        report.remark(f"Of the {len(names)} sheets of {source.name}, only “{sheet.name}” was read.")
    head = list(islice(_rows(sheet), ROWS_SEARCHED))
    layout = find_layout(source.name, head, known, header, options.header_row_of(source.name))
    return OpenTable(
        "Excel workbook",
        layout.columns,
        lambda report: body(source.name, _rows(sheet), layout, report),
        layout.header_row,
        names,
    )


def _promise(sheet: CalamineSheet, known: frozenset[str]) -> tuple[bool, int]:
    names = max(
        (sum(name_key(cell) in known for cell in row) for _, row in islice(_rows(sheet), 10)), default=0
    )
    return (True, min(names, 3)) if names else (False, sheet.height)


def _rows(sheet: CalamineSheet) -> Rows:
    if sheet.height:
        for number, row in enumerate(sheet.iter_rows(), 1):
            cells = [cell.replace("\0", "") if type(cell) is str else cell_text(cell) for cell in row]
            if any(cells):
                yield number, cells


def _check_size(name: str, content: bytes) -> None:
    """A sheet is loaded as a full rectangle, so one far-off cell in a tiny file could exhaust memory."""
    too_large = InputError(
        f"{name} is larger than the limit for a workbook: {limits.WORKBOOK_CELLS:,} cells in a sheet, "
        f"or {limits.WORKBOOK_BYTES // limits.MEGABYTE} MB unpacked. Save it as CSV."
    )
    if len(content) > limits.WORKBOOK_BYTES:
        raise too_large
    if not content.startswith(b"PK"):
        return
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        if sum(member.file_size for member in archive.infolist()) > limits.WORKBOOK_BYTES:
            raise too_large
        for member in archive.namelist():
            rows = columns = 0
            with archive.open(member) as part:
                while "sheet" in member and (block := part.read(1 << 20) + part.readline(64)):
                    rows = max(rows, max(map(int, set(_CELL_ROW.findall(block))), default=0))
                    columns = max(
                        columns, max(map(_column_number, set(_CELL_COLUMN.findall(block))), default=0)
                    )
            if rows * columns > limits.WORKBOOK_CELLS:
                raise too_large


def _column_number(letters: bytes) -> int:
    return sum((letter - 64) * 26**place for place, letter in enumerate(reversed(letters[:8].upper())))
