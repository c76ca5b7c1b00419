"""Rows whose writers had their own ideas of quoting."""

import csv
import re
from contextlib import suppress
from typing import Any


def has_bare_na(text: str, delimiter: str) -> bool:
    mark = re.escape(delimiter)
    return (
        re.search(rf"(?:^|{mark})NA(?:{mark}|\r?$)", re.sub(r'"[^"]*"', "x", text), re.MULTILINE) is not None
    )


def without_bare_na(cells: list[str], raw: str, delimiter: str) -> list[str]:
    """`"NA"` in quotes is a value like any other."""
    outline = re.sub(r'(?:"[^"]*")+', "x", raw).rstrip("\r\n").split(delimiter) if '"NA"' in raw else cells
    if len(outline) != len(cells):
        return cells
    return ["" if written == "NA" else cell for cell, written in zip(cells, outline, strict=True)]


def mended_row(lines: list[str], dialect: dict[str, Any], width: int) -> tuple[list[str], int]:
    """The cells of a row that strict parsing refuses, or none, and how many of the lines it takes."""
    delimiter = dialect["delimiter"]
    literal = _with_literal_quotes(lines[0], dialect, width)
    # In a table of tabs, quotation marks that are out of place are the writer's own.
    if literal and (delimiter == "\t" or '\\"' in lines[0]):
        return literal, 1
    for count in range(1, len(lines) + 1):
        if count > 1 and (literal or lines[count - 1].count(delimiter) >= width - 1):
            break
        cells = _with_undoubled_quotes("".join(lines[:count]).rstrip("\r\n"), delimiter)
        if cells and width in (0, len(cells)):
            return cells, count
    return literal or [], 1


def _with_undoubled_quotes(row: str, delimiter: str) -> list[str] | None:
    """The cells of a row whose writer put quotes around a text, and left those inside it as they were."""
    cells: list[list[str]] = []
    is_open, last_quoted = False, None
    for piece in row.split(delimiter):
        if is_open:
            cells[-1].append(piece)
            is_open = not piece.endswith('"')
        elif piece.startswith('"'):
            is_open, last_quoted = len(piece) == 1 or not piece.endswith('"'), len(cells)
            cells.append([piece])
        elif piece.endswith('"') and last_quoted is not None:
            # The quote that seemed to close the text was a part of it.
            cells[last_quoted] += [*(part for cell in cells[last_quoted + 1 :] for part in cell), piece]
            del cells[last_quoted + 1 :]
        else:
            cells.append([piece])
    joined = (delimiter.join(pieces) for pieces in cells)
    return None if is_open else [cell[1:-1] if cell.startswith('"') else cell for cell in joined]


def _with_literal_quotes(line: str, dialect: dict[str, Any], width: int) -> list[str] | None:
    """The cells of a line whose writer escaped quotes with a backslash, or did not quote at all."""
    attempts: list[dict[str, Any]] = [{"escapechar": "\\", "strict": True}] if '\\"' in line else []
    if line.count('"') % 2 == 0 or (dialect["delimiter"] == "\t" and line[-1] in "\r\n"):
        attempts.append({"quoting": csv.QUOTE_NONE})
    for attempt in attempts:
        with suppress(csv.Error):
            cells = next(csv.reader([line], **dialect, **attempt))
            is_quoted_too = "quoting" in attempt and any(re.fullmatch('"[^"]*"', cell) for cell in cells)
            if width in (0, len(cells)) and not (is_quoted_too and dialect["delimiter"] != "\t"):
                return cells
    return None
