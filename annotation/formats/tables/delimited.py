"""CSV and its relatives."""

import csv
import re
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from itertools import islice
from typing import Any

from annotation.formats import limits
from annotation.formats.decoding import TextFile
from annotation.formats.formulas import is_guarded_file, unguarded
from annotation.formats.report import Report
from annotation.formats.tables.layout import HEAD_ROWS, OpenTable, Rows, body, find_layout, name_key
from topicsite.errors import InputError

_DELIMITERS = ",;\t|"
_ONE_COLUMN = "\0"


def open_delimited(text: TextFile, known: frozenset[str], header: bool | None = None) -> OpenTable:
    dialect = _find_dialect(text.head, known)
    head = list(islice(_rows(text, dialect, 0, Report()), 1000))
    layout = find_layout(text.name, head[:HEAD_ROWS], known, header)
    is_guarded = is_guarded_file(cell for _, cells in head for cell in cells)

    def rows(report: Report) -> Rows:
        width = len(layout.columns)
        return body(text.name, _rows(text, dialect, width, report, is_guarded), layout, report)

    columns = layout.columns
    if is_guarded and layout.header:
        layout.header = [unguarded(cell) for cell in layout.header]
        columns = [unguarded(name) for name in columns]
    return OpenTable(
        "TSV" if dialect["delimiter"] == "\t" else "CSV", columns, rows, layout.header is not None
    )


def lines(text: TextFile, report: Report) -> Iterator[str]:
    """The file's lines with their ends, without the NULs that no database stores."""
    with text.open() as stream:
        for number, line in enumerate(iter(partial(stream.readline, limits.ROW_CHARACTERS), ""), 1):
            if len(line) == limits.ROW_CHARACTERS:
                raise InputError(
                    f"{text.name}, line {number} is longer than the limit of {len(line):,} characters."
                )
            if "\0" in line:
                report.tally("Lines from which a NUL byte was removed", f"{text.name}, line {number}")
                line = line.replace("\0", "")
            yield line.lstrip("\ufeff") if number == 1 else line


def _find_dialect(head: str, known: frozenset[str]) -> dict[str, Any]:
    first_lines = [line[:20000] for line in re.split(r"[\r\n]+", head, maxsplit=12)[:12]]
    names = [sum(name_key(cell) in known for cell in re.split(r"[,;\t|]", line)) for line in first_lines]
    is_lone_name = name_key(first_lines[0]) in known and not set(first_lines[0]) & set(_DELIMITERS)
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
    text: TextFile, dialect: dict[str, Any], width: int, report: Report, is_guarded: bool = False
) -> Rows:
    """Parse strictly, so that a stray quote costs its own row instead of swallowing those below."""
    csv.field_size_limit(limits.ROW_CHARACTERS)
    unread = lines(text, report)
    again: deque[str] = deque()
    taken: list[str] = []

    def feed() -> Iterator[str]:
        while again:
            taken.append(again.popleft())
            yield taken[-1]
        while line := next(unread, None):
            taken.append(line)
            yield line

    number = 1
    while True:
        try:
            for cells in csv.reader(feed(), strict=True, **dialect):
                if len(cells) < width and taken[-1][-1] not in "\r\n" and _is_cut(cells, taken):
                    report.reject(text.name, number, "The last row is cut off.", "".join(taken))
                elif not (taken[0].startswith("```") and len(cells) == 1):
                    if is_guarded and (len(taken) > 1 or "'" in taken[0]):
                        cells = [unguarded(cell) for cell in cells]
                    yield number, cells
                number += len(taken)
                taken.clear()
            return
        except csv.Error as error:
            mended = _with_literal_quotes(taken[0], dialect, width)
            # The lines that follow are rows of their own, or else the rest of this one's text.
            rest = (n for n, line in enumerate(taken) if n and line.count(dialect["delimiter"]) >= width - 1)
            spent = 1 if mended else next(rest, len(taken))
            if mended:
                yield number, mended
            else:
                cause = "is never closed" if "end of data" in str(error) else "is out of place"
                report.reject(text.name, number, f"A quotation mark {cause}.", "".join(taken[:spent]))
            again.extendleft(reversed(taken[spent:]))
            number += spent
            taken.clear()


def _is_cut(cells: list[str], taken: list[str]) -> bool:
    return bool("".join(cells).strip()) and not taken[0].startswith("```")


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
