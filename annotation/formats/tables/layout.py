"""Where a table's header is and what its columns are called, whatever kind of file holds it."""

import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from statistics import median_high

from annotation.formats import limits
from annotation.formats.report import Report
from topicsite.errors import InputError

Rows = Iterator[tuple[int, list[str]]]
HEAD_ROWS = 50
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
    has_header: bool = True
    sheets: list[str] = field(default_factory=list)


@dataclass
class Layout:
    columns: list[str]
    header: list[str] | None
    first_line: int
    """Of the header, or of the first row where there is none."""


def name_key(name: str) -> str:
    """What stays the same in `Created At`, `created_at` and `createdAt`."""
    return re.sub(r"[\W_]+", "", unicodedata.normalize("NFKC", name).casefold())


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
    file: str, head: list[tuple[int, list[str]]], known: frozenset[str], header: bool | None
) -> Layout:
    """Find the header among the first rows, below any title."""
    head = [(line, cells) for line, cells in head if _filled(cells)]
    if not head:
        raise InputError(f"{file} is empty.")
    usual = median_high(_filled(cells) for _, cells in head)
    wide = [n for n, (_, cells) in enumerate(head) if _filled(cells) * 2 > usual and not _is_comment(cells)]
    hits = [sum(name_key(cell) in known for cell in cells[: limits.COLUMNS]) for _, cells in head]
    first_wide = wide[0] if wide else 0
    # Rows of group names, or `Exported,2024-01-31`, can come between a title and the header.
    best = max(range(min(first_wide + 6, len(head))), key=lambda n: (hits[n], -n))
    is_named = hits[best] >= 2 or (hits[best] == 1 and (best == first_wide or usual <= 2))
    top = best if is_named and header is not False else first_wide
    line, cells = head[top]
    below = [row for _, row in head[top + 1 :]]
    if header is None:
        header = is_named or not _looks_like_data(cells, below)
    if not header:
        width = median_high(len(row) for row in [cells, *below])
        return Layout(column_names(file, [""] * width), None, line)
    return Layout(column_names(file, cells), cells, line)


def body(file: str, rows: Rows, layout: Layout, report: Report) -> Rows:
    """The rows under the header, each padded to its width. Blank rows and repeated headers are not data."""
    width, header = len(layout.columns), layout.header
    start = layout.first_line + (header is not None)
    for line, cells in rows:
        if line < start or not (cells and (cells[0].strip() or _filled(cells))):
            continue
        if len(cells) != width:
            if _filled(cells[width:]):
                cause = f"The row has {len(cells)} cells, but the table has {width} columns."
                report.reject(file, line, cause, ",".join(cells))
                continue
            cells = cells[:width] + [ABSENT] * (width - len(cells))
        if cells != header or width == 1:
            yield line, cells


def _filled(cells: list[str]) -> int:
    return sum(1 for cell in cells if cell.strip())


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
