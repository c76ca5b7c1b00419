"""The apostrophe that stops a spreadsheet from running a CSV cell as a formula."""

import re
from collections.abc import Iterable

# Text that already begins with apostrophes gets one more, so that taking one off is always right.
NEEDS_GUARD = r"^'*(?:[\t\r]|[ \n]*[=+\-@＝＋－＠])"
_needs_guard = re.compile(NEEDS_GUARD).match


def guarded(cell: str) -> str:
    return "'" + cell if _needs_guard(cell) else cell


def unguarded(cell: str) -> str:
    return cell[1:] if cell[:1] == "'" and _needs_guard(cell) else cell


def is_guarded_file(cells: Iterable[str]) -> bool:
    """In a file that leaves `@name` bare, the apostrophe of `'@name said'` is the author's own."""
    starts = [cell for cell in cells if cell.startswith(("'", "@", "="))]
    bare = sum(cell[0] != "'" for cell in starts)
    return bare <= sum(unguarded(cell) != cell for cell in starts)
