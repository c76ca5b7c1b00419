"""What happened while files were read."""

from collections.abc import Callable
from dataclasses import dataclass, field

from annotation.formats import limits
from annotation.formats.record import Rejected

AsWritten = Callable[[set[int]], dict[int, str]]
"""Gives the text of the rows that begin on these lines."""


@dataclass
class Report:
    posts: int = 0
    replies: int = 0
    retweets: int = 0
    quotes: int = 0
    duplicates: int = 0
    rejected: list[Rejected] = field(default_factory=list)
    rejected_count: int = 0
    extra_columns: dict[str, None] = field(default_factory=dict)
    """The keys of the posts' `extra`, in the source's order. Complete before the first post is yielded."""
    has_positions: bool = False
    """Some file has no id column, so its posts are known by their row numbers."""
    deleted_ids: set[str] = field(default_factory=set)
    """Of every post that the files say was deleted, whether or not they hold it."""
    columns: dict[str, str] = field(default_factory=dict)
    """For each layout of file, a sentence on which column became what and what was not found."""
    formats: list[str] = field(default_factory=list)
    remarks: list[str] = field(default_factory=list)
    tallies: dict[str, int] = field(default_factory=dict)
    first_cases: dict[str, str] = field(default_factory=dict)
    is_partial: bool = False
    """Whether a preview left long or wide rows unread."""

    @property
    def format(self) -> str:
        return ", ".join(self.formats)

    @property
    def notes(self) -> list[str]:
        """What the user should know about the result, a sentence each."""
        counted = [
            f"{what}: {number:,}" + (f" (first: {case})." if (case := self.first_cases[what]) else ".")
            for what, number in self.tallies.items()
        ]
        return self.remarks + counted

    def summary(self) -> str:
        return (
            f"{self.format}. Posts: {self.posts:,} (replies {self.replies:,}, retweets {self.retweets:,}, "
            f"quotes {self.quotes:,}). Repeats: {self.duplicates:,}. Rejected: {self.rejected_count:,}."
        )

    def add_format(self, name: str) -> None:
        if name not in self.formats:
            self.formats.append(name)

    def stop_short(self) -> None:
        self.is_partial = True

    def remark(self, sentence: str) -> None:
        if sentence not in self.remarks:
            self.remarks.append(sentence)

    def tally(self, what: str, case: str = "", count: int = 1) -> None:
        """Count more of something, and remember where the first was."""
        self.tallies[what] = self.tallies.get(what, 0) + count
        self.first_cases.setdefault(what, case)

    def reject(self, file: str, line: int, cause: str, raw: str) -> None:
        self.rejected_count += 1
        if len(self.rejected) < limits.REJECTED_ROWS_LISTED:
            self.rejected.append(Rejected(file, line, cause, _shortened(raw)))

    def quote_rejected(self, file: str, as_written: AsWritten) -> None:
        """Give a file's rejected rows the file's own text, which is not kept while it is read."""
        rows = [row for row in self.rejected if row.file == file]
        written = as_written({row.line for row in rows}) if rows else {}
        for row in rows:
            row.raw = _shortened(written.get(row.line) or row.raw)


def _shortened(raw: str) -> str:
    return raw[: limits.REJECTED_ROW_CHARACTERS].rstrip("\r\n")
