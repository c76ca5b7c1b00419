"""Values as R, Python and databases write them into a table."""

import ast
import re

MISSING = frozenset({"NA", "nan", "NaN", "NaT", "<NA>", "#N/A", "NULL", "\\N"})
"""No author is called these. Only `NA` is ever a label."""
_BYTES = re.compile(r"""b(['"])(?:(?!\1)[ -\[\]-~]|\\x[0-9a-f]{2}|\\[\\'"nrt])*+\1""")
_UNSPACED_WORDS = re.compile("[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff]{5}")


def is_prose(value: str) -> bool:
    return value.count(" ") >= 2 or _UNSPACED_WORDS.search(value) is not None


def is_printed_bytes(cell: str) -> bool:
    return _BYTES.fullmatch(cell) is not None


def from_printed_bytes(cell: str) -> str:
    """The text of `b'caf\\xc3\\xa9'`, which is how Python 3 writes an encoded string to CSV."""
    if not is_printed_bytes(cell):
        return cell
    return ast.literal_eval(cell).decode(errors="replace").replace("\0", "")
