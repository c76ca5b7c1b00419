"""The apostrophe that stops a spreadsheet from running a CSV cell as a formula."""

import re
from collections.abc import Iterable

import polars as pl

_SIGN = r"[=+\-@＝＋－＠]"
# Text that already begins with apostrophes gets one more, so that taking one off is always right.
_AT_START = rf"'*(?:[\t\r]|[ \n]*{_SIGN})"
# A spreadsheet that splits on semicolons or tabs misses the quotation marks around a cell,
# so it starts a new cell after each of those, and a new row after each line break.
_BREAK = r"[;\t\r\n]"
_AFTER_BREAK = rf"""'*[ "]*{_SIGN}"""
_GUARD_AT_START = re.compile(f"'{_AT_START}")
GUARD = f"^'(?={_AT_START})|'(?<={_BREAK}')(?={_AFTER_BREAK})"
"""Each apostrophe that was added. R reads this pattern as Python does."""
_GUARD = re.compile(GUARD)
_BARE_INSIDE = re.compile(f"{_BREAK} *[=@]")


def guarded(cells: pl.Series) -> pl.Series:
    inside = cells.str.replace_all(f"({_BREAK})({_AFTER_BREAK})", "${1}'${2}")
    return inside.str.replace(f"^{_AT_START}", "'$0")


def unguarded(cell: str) -> str:
    return _GUARD.sub("", cell)


def is_guarded_file(cells: Iterable[str]) -> bool:
    """In a file that leaves `@name` bare, the apostrophe of `'@name said'` is the author's own."""
    every = list(cells)
    starts = [cell for cell in every if cell.startswith(("'", "@", "="))]
    bare = sum(cell[0] != "'" for cell in starts)
    guards = sum(bool(_GUARD_AT_START.match(cell)) for cell in starts)
    return bare <= guards if bare or guards else not any(map(_BARE_INSIDE.search, every))
