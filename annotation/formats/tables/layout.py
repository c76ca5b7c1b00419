"""Where a table's header is and what its columns are called, whatever kind of file holds it."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from hashlib import blake2b
from itertools import takewhile
from statistics import median_high

from annotation.formats import limits
from annotation.formats.cells import is_prose
from annotation.formats.names import name_key
from annotation.formats.report import AsWritten, Report
from topicsite.errors import InputError

Rows = Iterator[tuple[int, list[str]]]
Head = list[tuple[int, list[str]]]
ROWS_SEARCHED = 1000
_HEAD_ROWS = 50
_VALUE = re.compile(r"\d{5,}|\d+[-/.]\d+[-/.]\d+.*|https?://.*|(\S+\s+){7,}\S*[^?\s]", re.DOTALL)


class _Absent(str):
    pass


ABSENT = _Absent()
"""An empty string that marks a cell which the row does not have at all."""


@dataclass
class OpenTable:
    format: str
    columns: list[str]
    rows: Callable[[Report], Rows]
    """Starts at the top at each call. Every row has one cell a column."""
    header_row: int | None = None
    """The line of the column names: 0 if there are none, and None where each row names its own."""
    sheets: list[str] = field(default_factory=list)
    as_written: AsWritten | None = None
    marks_missing: bool = False
    """The file has its own way to say that a value is missing, so `NA` in a cell is meant."""
    first_columns: list[str] | None = None
    """Where later rows can bring more: those that a preview and a whole reading agree on."""

    @property
    def has_header(self) -> bool:
        return self.header_row != 0

    @property
    def layout(self) -> str:
        """The same for tables with the same columns."""
        names = "\0".join(sorted(self.first_columns or self.columns))
        return blake2b(names.encode(errors="replace"), digest_size=8).hexdigest()


@dataclass
class Layout:
    columns: list[str]
    header: list[str] | None
    header_row: int
    first_line: int
    """Of the table itself, below any title."""


def find_column(columns: Sequence[str], names: Iterable[str]) -> int | None:
    keys = [name_key(column) for column in columns]
    for name in names:
        if name in columns:
            return columns.index(name)
        if (key := name_key(name)) and key in keys:
            return keys.index(key)
    return None


def column_names(file: str, cells: Sequence[str]) -> list[str]:
    """A distinct, non-empty name for each column."""
    if len(cells) > limits.COLUMNS:
        raise InputError(f"{file} has more than the limit of {limits.COLUMNS:,} columns.")
    names: dict[str, None] = {}
    for number, cell in enumerate(cells, 1):
        name = cell.strip()[: limits.NAME_CHARACTERS] or f"column {number}"
        while name in names:
            name = f"{name} ({number})"
        names[name] = None
    return list(names)


def find_layout(
    file: str, head: Head, known: frozenset[str], header: bool | None, header_row: int | None = None
) -> Layout:
    """Find the header among the first rows, below any title, unless the user has given its line."""
    head = [(line, cells) for line, cells in head if _filled(cells)]
    if not head:
        raise InputError(f"{file} is empty.")
    if header_row:
        top = next((n for n, (line, _) in enumerate(head) if line == header_row), None)
        if top is None:
            raise InputError(f"{file} has no row of column names on line {header_row:,}.")
        header = True
    else:
        head, header = head[:_HEAD_ROWS], header if header_row is None else False
        top, header = _find_header([cells for _, cells in head], known, header)
    line, cells = head[top]
    below = [row for _, row in head[top + 1 :]]
    if not header:
        width = median_high(len(row) for row in [cells, *below])
        return Layout(column_names(file, [""] * width), None, 0, line)
    # Sorting or pasting can leave a header among the posts. A title has other kinds of cell than they have.
    above = list(
        takewhile(lambda row: _is_like(row, below, _coarse_kind), (row for _, row in head[:top][::-1]))
    )
    are_posts = len(cells) > 1 and any(_is_like(row, below) for row in above)
    return Layout(column_names(file, cells), cells, line, head[top - len(above)][0] if are_posts else line)


def _find_header(rows: list[list[str]], known: frozenset[str], header: bool | None) -> tuple[int, bool]:
    """The index of the table's header or first row, and whether it is a header."""
    usual = median_high(map(_filled, rows))
    wide = [n for n, cells in enumerate(rows) if _filled(cells) * 2 > usual and not _is_comment(cells)]
    first_wide = wide[0] if wide else 0
    if header is False:
        return first_wide, False
    hits = [sum(name_key(cell[:200]) in known for cell in cells[: limits.COLUMNS]) for cells in rows]
    named = [
        n
        for n, count in enumerate(hits)
        if count >= 3
        or (count and n <= first_wide and (count == 2 or n == first_wide or usual <= 2))
        or (count and n in wide and _is_names(rows[n], rows, count))
    ]
    if named:
        return max(named, key=lambda n: (hits[n], -n)), True
    unlike = takewhile(lambda n: not _is_like(rows[n], rows[len(rows) // 2 + 1 :]), wide[:8])
    names = [n for n in unlike if n < len(rows) / 2 and not _looks_like_data(rows[n], rows[n + 1 :])]
    top = max(names, key=lambda n: (_filled(rows[n]), -"".join(rows[n]).count(" "), -n), default=first_wide)
    return top, header or not _looks_like_data(rows[top], rows[top + 1 :])


def _is_names(cells: list[str], rows: list[list[str]], known_names: int) -> bool:
    """A post can be the one word `comment`, but then its row is like the others."""
    others = [row for row in rows if row != cells]
    if _looks_like_data(cells, others):
        return False
    return known_names > 1 or not _is_like(cells, others[len(others) // 2 :])


def body(file: str, rows: Rows, layout: Layout, report: Report) -> Rows:
    """The rows of the table, each padded to its width. Blank rows and repeated headers are not data."""
    width, header, start = len(layout.columns), layout.header, layout.first_line
    for line, cells in rows:
        if not (cells and (cells[0].strip() or _filled(cells))):
            continue
        if line < start:
            if not cells[0].startswith("sep="):
                report.tally("Rows above the table, left out as its title", f"{file}, line {line}")
            continue
        if len(cells) != width:
            if _filled(cells[width:]):
                cause = f"The row has {len(cells)} cells, but the table has {width} columns."
                report.reject(file, line, cause, "\t".join(cells))
                continue
            cells = cells[:width] + [ABSENT] * (width - len(cells))
        if cells != header or (width == 1 and line != layout.header_row):
            yield line, cells
        elif line != layout.header_row:
            report.tally("Repeats of the header, left out", f"{file}, line {line}")


def _kind(cell: str) -> str:
    cell = cell.strip()[:500]
    if not cell or cell.isdigit():
        return cell and "number"
    return "prose" if is_prose(cell) else "value" if _VALUE.fullmatch(cell) else "word"


def _coarse_kind(cell: str) -> str:
    """A post can be a single word."""
    return _kind(cell).replace("prose", "word")


def _is_like(cells: list[str], rows: list[list[str]], kind_of: Callable[[str], str] = _kind) -> bool:
    """Whether each cell is of a kind that its column holds in these rows."""
    same_width = [row for row in rows[:_HEAD_ROWS] if len(row) == len(cells)]
    return bool(same_width) and all(
        any(kind_of(row[n]) == kind for row in same_width) for n, kind in enumerate(map(kind_of, cells))
    )


def _filled(cells: list[str]) -> int:
    return sum(map(bool, map(str.strip, cells)))


def _is_comment(cells: list[str]) -> bool:
    return cells[0].startswith(("# ", "```", "sep="))


def _looks_like_data(cells: list[str], below: list[list[str]]) -> bool:
    if cells[0].strip().isdigit() or any(_VALUE.fullmatch(cell.strip()[:500]) for cell in cells):
        return True
    if len(cells) == 1 and len(cells[0].split()) > 2:
        return True
    others = [row for row in below if row != cells]
    return any(
        cell.strip() and not cell.isdigit() and any(row[n : n + 1] == [cell] for row in others)
        for n, cell in enumerate(cells)
    )
