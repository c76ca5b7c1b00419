"""CSV and its relatives."""

import csv
import io
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain, islice
from typing import Any

from annotation.formats import limits
from annotation.formats.decoding import TextFile
from annotation.formats.report import Report
from annotation.formats.tables.layout import HEAD_ROWS, OpenTable, Rows, body, find_layout, name_key
from topicsite.errors import InputError
from topicsite.tables.formulas import is_guarded_file, unguarded

_DELIMITERS = ",;\t|"
_ONE_COLUMN = "\0"
_BLOCK = 1 << 17
_DAMAGE = {
    "Lines from which a NUL byte was removed": "\0",
    "Lines with an unreadable character, shown as \ufffd": "\ufffd",
}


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
                if len(cells) < width or width < 2:
                    raw = "".join(held[number - held_from : after - held_from])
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
            if mended := _with_literal_quotes(taken[0], dialect, width):
                yield number, mended
                number += 1
                continue
            # The lines that follow are rows of their own, or else the rest of this one's text.
            rows = (n for n, line in enumerate(taken) if n and line.count(dialect["delimiter"]) >= width - 1)
            spent = next(rows, len(taken))
            cause = "is never closed" if "end of data" in str(error) else "is out of place"
            report.reject(text.name, number, f"A quotation mark {cause}.", "".join(taken[:spent]))
            number += spent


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
