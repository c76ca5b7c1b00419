"""Files of posts in, one kind of record out. Nothing here needs Django."""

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
