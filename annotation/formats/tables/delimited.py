"""CSV and its relatives."""

import csv
import io
import re
from collections.abc import Iterator
from itertools import chain
from typing import Any

from annotation.formats import limits
from annotation.formats.decoding import TextFile
from annotation.formats.names import name_key
from annotation.formats.report import Report
from annotation.formats.tables.layout import ROWS_SEARCHED, OpenTable, Rows, body, find_layout
from annotation.formats.tables.quoting import has_bare_na, mended_row, without_bare_na
from topicsite.errors import InputError
from topicsite.tables.formulas import is_guarded_file, unguarded

_DELIMITERS = ",;\t|"
_ONE_COLUMN = "\0"
_BLOCK = 1 << 17
_LINES_OF_A_TEXT = 50
_DAMAGE = {
    "Lines from which a NUL byte was removed": "\0",
    "Lines with an unreadable character, shown as \ufffd": "\ufffd",
}


def open_delimited(
    text: TextFile, known: frozenset[str], header: bool | None = None, header_row: int | None = None
) -> OpenTable:
    start = text.head
    if header_row:
        start = "".join(io.StringIO(start, newline="").readlines()[header_row - 1 :]) or start
    dialect = _find_dialect(start, known)
    written = dict.fromkeys(range(ROWS_SEARCHED), "")
    head = list(limits.first(_rows(text, dialect, 0, Report(), written), ROWS_SEARCHED))
    layout = find_layout(text.name, head, known, header, header_row)
    is_guarded = is_guarded_file(cell for _, cells in head for cell in cells)
    # R quotes every string, column names too, and leaves bare only the NA that stands for no value.
    names = dialect["delimiter"].join(f'"{cell}"' for cell in layout.header or ())
    is_from_r = written.get(layout.header_row, "").strip() == names != "" and has_bare_na(
        text.head, dialect["delimiter"]
    )
    width = len(layout.columns)

    def rows(report: Report) -> Rows:
        found = _rows(text, dialect, width, report, {}, is_guarded=is_guarded, is_from_r=is_from_r)
        return body(text.name, found, layout, report)

    def as_written(lines: set[int]) -> dict[int, str]:
        wanted, last = dict.fromkeys(lines, ""), max(lines)
        next((line for line, _ in _rows(text, dialect, width, Report(), wanted) if line >= last), None)
        return wanted

    columns = layout.columns
    if is_guarded and layout.header:
        layout.header = [unguarded(cell) for cell in layout.header]
        columns = [unguarded(name) for name in columns]
    kind = "TSV" if dialect["delimiter"] == "\t" else "CSV"
    return OpenTable(kind, columns, rows, layout.header_row, as_written=as_written, marks_missing=is_from_r)


def line_blocks(text: TextFile, report: Report) -> Iterator[list[str]]:
    """The file's lines with their ends, many at a time, without the NULs that no database stores."""
    number = 1
    with text.open() as stream:
        while block := stream.read(_BLOCK):
            block += (rest := stream.readline(limits.ROW_CHARACTERS))
            lines = io.StringIO(block.lstrip("\ufeff") if number == 1 else block, newline="").readlines()
            if len(rest) == limits.ROW_CHARACTERS:
                raise InputError(
                    f"{text.name}, line {number + len(lines) - 1} is longer than the limit of "
                    f"{len(rest):,} characters."
                )
            for what, mark in _DAMAGE.items():
                for index in (n for n, line in enumerate(lines) if mark in line) if mark in block else ():
                    report.tally(what, f"{text.name}, line {number + index}")
                    lines[index] = lines[index].replace("\0", "") or "\n"
            number += len(lines)
            yield lines


def _find_dialect(head: str, known: frozenset[str]) -> dict[str, Any]:
    first_lines = [line[:20000] for line in re.split(r"[\r\n]+", head, maxsplit=12)[:12]]
    names = [
        sum(name_key(cell[:200]) in known for cell in re.split(r"[,;\t|]", line)) for line in first_lines
    ]
    is_lone_name = name_key(first_lines[0][:200]) in known and not set(first_lines[0]) & set(_DELIMITERS)
    header = first_lines[0 if is_lone_name and max(names) < 2 else names.index(max(names))]
    candidates = [mark for mark in _DELIMITERS if mark in (header if max(names) else head)]
    if len(candidates) > 1 or (candidates and not max(names)):
        from clevercsv import Detector

        sample = head[: head.rfind("\n", 0, 16000) + 1 or 16000] if len(head) > 16000 else head
        found = Detector().detect(sample, delimiters=candidates)
        candidates = [found.delimiter] if found and found.delimiter else candidates[: max(names)]
    delimiter = candidates[0] if candidates else _ONE_COLUMN
    is_padded = bool(candidates) and header.count(delimiter) == header.count(delimiter + " ") > 0
    return {"delimiter": delimiter, "skipinitialspace": is_padded}


def _rows(
    text: TextFile,
    dialect: dict[str, Any],
    width: int,
    report: Report,
    written: dict[int, str],
    *,
    is_guarded: bool = False,
    is_from_r: bool = False,
) -> Rows:
    """Parse strictly, so that a stray quote costs its own row instead of swallowing those below.

    Each row that begins on a line in `written` leaves its text there.
    """
    csv.field_size_limit(limits.ROW_CHARACTERS)
    blocks = line_blocks(text, report)
    held: list[str] = []
    held_from = number = 1

    def hold(block: list[str]) -> list[str]:
        """Keeps the lines from the current row on, to read them again if it is damaged."""
        nonlocal held, held_from
        held, held_from = held[number - held_from :] + block, number
        if len(held) > len(block) + 1000 and sum(map(len, held)) > 2 * limits.ROW_CHARACTERS:
            raise InputError(f"{text.name}, line {number}: the row is longer than the limit.")
        return block

    while True:
        start = number
        unread = chain(
            map(held.__getitem__, range(number - held_from, len(held))),
            chain.from_iterable(map(hold, blocks)),
        )
        reader = csv.reader(unread, strict=True, **dialect)
        try:
            for cells in reader:
                after = start + reader.line_num
                if len(cells) < width or width < 2 or written or (is_from_r and "NA" in cells):
                    raw = "".join(held[number - held_from : after - held_from])
                    if number in written:
                        written[number] = raw[: limits.TEXT_CHARACTERS]
                    if is_from_r:
                        cells = without_bare_na(cells, raw, dialect["delimiter"])
                    if raw.startswith("```") and width != 1:
                        cells = []
                    elif len(cells) < width and raw[-1] not in "\r\n" and "".join(cells).strip():
                        report.reject(text.name, number, "The last row is cut off.", raw)
                        cells = []
                if is_guarded:
                    cells = [unguarded(cell) if "'" in cell else cell for cell in cells]
                yield number, cells
                number = after
            return
        except csv.Error as error:
            taken = held[number - held_from : start + reader.line_num - held_from]
            following = held[number - held_from : number - held_from + _LINES_OF_A_TEXT]
            mended, spent = mended_row(following, dialect, width)
            if mended:
                if number in written:
                    written[number] = "".join(following[:spent])
                yield number, mended
                number += spent
                continue
            # The lines that follow are rows of their own, or else the rest of this one's text.
            rows = (n for n, line in enumerate(taken) if n and line.count(dialect["delimiter"]) >= width - 1)
            spent = next(rows, len(taken))
            cause = "is never closed" if "end of data" in str(error) else "is out of place"
            report.reject(text.name, number, f"A quotation mark {cause}.", "".join(taken[:spent]))
            number += spent
