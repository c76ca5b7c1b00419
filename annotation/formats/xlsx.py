"""A one-sheet workbook, built a column at a time: cell-by-cell writers take ten times as long."""

import zipfile
from collections.abc import Iterable
from typing import IO

import polars as pl

from topicsite.errors import InputError

MAX_ROWS = 1_048_576
MAX_COLUMNS = 16_384
MAX_CELL_CHARACTERS = 32_767

_XML = '<?xml version="1.0" encoding="UTF-8" standalone="yes"?>'
_SCHEMAS = "http://schemas.openxmlformats.org"
_MAIN = f"{_SCHEMAS}/spreadsheetml/2006/main"
_OFFICE = f"{_SCHEMAS}/officeDocument/2006/relationships"
_TYPE = "application/vnd.openxmlformats-officedocument.spreadsheetml"
_LINKS = f'<Relationships xmlns="{_SCHEMAS}/package/2006/relationships">'
_PARTS = {
    "[Content_Types].xml": f'<Types xmlns="{_SCHEMAS}/package/2006/content-types">'
    '<Default Extension="rels" ContentType="application/vnd.openxmlformats-package.relationships+xml"/>'
    f'<Override PartName="/xl/workbook.xml" ContentType="{_TYPE}.sheet.main+xml"/>'
    f'<Override PartName="/xl/styles.xml" ContentType="{_TYPE}.styles+xml"/>'
    f'<Override PartName="/xl/worksheets/sheet1.xml" ContentType="{_TYPE}.worksheet+xml"/></Types>',
    "_rels/.rels": f'{_LINKS}<Relationship Id="rId1" Type="{_OFFICE}/officeDocument" '
    'Target="xl/workbook.xml"/></Relationships>',
    "xl/workbook.xml": f'<workbook xmlns="{_MAIN}" xmlns:r="{_OFFICE}"><sheets>'
    '<sheet name="Sheet1" sheetId="1" r:id="rId1"/></sheets></workbook>',
    "xl/_rels/workbook.xml.rels": f'{_LINKS}<Relationship Id="rId1" Type="{_OFFICE}/worksheet" '
    f'Target="worksheets/sheet1.xml"/><Relationship Id="rId2" Type="{_OFFICE}/styles" '
    'Target="styles.xml"/></Relationships>',
    # Style 1 is the quote prefix, which keeps a cell text even after someone edits it.
    "xl/styles.xml": f'<styleSheet xmlns="{_MAIN}"><fonts count="1"><font><sz val="11"/>'
    '<name val="Calibri"/></font></fonts><fills count="2"><fill><patternFill patternType="none"/></fill>'
    '<fill><patternFill patternType="gray125"/></fill></fills><borders count="1"><border/></borders>'
    '<cellStyleXfs count="1"><xf/></cellStyleXfs><cellXfs count="2"><xf xfId="0"/>'
    '<xf xfId="0" quotePrefix="1"/></cellXfs><cellStyles count="1">'
    '<cellStyle name="Normal" xfId="0" builtinId="0"/></cellStyles></styleSheet>',
}
_ESCAPES = {
    "&": "&amp;",
    "<": "&lt;",
    ">": "&gt;",
    "\r": "&#13;",
    "_x": "_x005F_x",
    **{chr(code): f"_x{code:04X}_" for code in (*range(9), 11, 12, *range(14, 32), 0xFFFE, 0xFFFF)},
}


def write_xlsx(batches: Iterable[pl.DataFrame], stream: IO[bytes]) -> None:
    with zipfile.ZipFile(stream, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as book:
        for name, content in _PARTS.items():
            book.writestr(name, _XML + content)
        with book.open("xl/worksheets/sheet1.xml", "w") as sheet:
            sheet.write(f'{_XML}<worksheet xmlns="{_MAIN}"><sheetData>'.encode())
            written = 0
            for batch in batches:
                header = [] if written else [pl.DataFrame({name: [name] for name in batch.columns})]
                _check(batch, written + len(header))
                for rows in (*header, *batch.iter_slices(10_000)):
                    sheet.write(_rows_xml(rows, written + 1).encode())
                    written += rows.height
            sheet.write(b"</sheetData></worksheet>")


def _check(batch: pl.DataFrame, rows_above: int) -> None:
    advice = "Choose CSV, JSON Lines or Parquet."
    if rows_above + batch.height > MAX_ROWS or batch.width > MAX_COLUMNS:
        raise InputError(
            f"An Excel sheet holds at most {MAX_ROWS:,} rows and {MAX_COLUMNS:,} columns. {advice}"
        )
    for column in batch.select(pl.col(pl.String)):
        long_cells = column.filter(column.str.len_bytes() > MAX_CELL_CHARACTERS)
        if any(len(cell.encode("utf-16-le")) > 2 * MAX_CELL_CHARACTERS for cell in long_cells):
            raise InputError(
                f"An Excel cell holds at most {MAX_CELL_CHARACTERS:,} characters, "
                f"and the column “{column.name}” has a longer one. {advice}"
            )


def _rows_xml(frame: pl.DataFrame, first: int) -> str:
    row = pl.int_range(first, first + pl.len()).cast(pl.String)
    cells = [
        pl.concat_str(pl.lit(f'<c r="{_letters(index)}'), row, _cell_rest(pl.nth(index), dtype))
        for index, dtype in enumerate(frame.dtypes)
    ]
    xml = pl.concat_str(pl.lit('<row r="'), row, pl.lit('">'), *cells, pl.lit("</row>"), ignore_nulls=True)
    return frame.select(xml.str.join("")).item()


def _cell_rest(value: pl.Expr, dtype: pl.DataType) -> pl.Expr:
    if dtype == pl.Boolean:
        return pl.concat_str(pl.lit('" t="b"><v>'), value.cast(pl.Int8), pl.lit("</v></c>"))
    escaped = value.cast(pl.String).str.replace_many(_ESCAPES)
    text = pl.concat_str(
        pl.lit('" s="1" t="inlineStr"><is><t xml:space="preserve">'), escaped, pl.lit("</t></is></c>")
    )
    if not dtype.is_numeric():
        return text
    # A spreadsheet keeps fifteen digits, and has no infinity.
    size = value.cast(pl.Float64).abs()
    fits = size < 1e15 if dtype.is_integer() else size.is_finite()
    return pl.when(fits).then(pl.concat_str(pl.lit('"><v>'), value, pl.lit("</v></c>"))).otherwise(text)


def _letters(index: int) -> str:
    return (_letters(index // 26 - 1) if index >= 26 else "") + chr(65 + index % 26)
