"""Files of posts in, one kind of record out. Nothing here needs Django."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from annotation.formats.options import FIELDS, Question, ReadOptions
    from annotation.formats.previewing import Preview, preview
    from annotation.formats.reading import read_posts
    from annotation.formats.record import Post, Rejected
    from annotation.formats.report import Report
    from annotation.formats.tables import Table, read_table
    from annotation.formats.uploads import keep_public

__all__ = [
    "FIELDS",
    "Post",
    "Preview",
    "Question",
    "ReadOptions",
    "Rejected",
    "Report",
    "Table",
    "keep_public",
    "preview",
    "read_posts",
    "read_table",
]
_LIGHTEST_FIRST = ("options", "record", "report", "tables", "reading", "previewing", "uploads")


def __getattr__(name: str) -> Any:
    """Load on first use, so that a verb which reads no posts does not wait for every reader."""
    for module in _LIGHTEST_FIRST if name in __all__ else ():
        if name in (found := vars(import_module(f"{__name__}.{module}"))):
            return found[name]
    raise AttributeError(name)
