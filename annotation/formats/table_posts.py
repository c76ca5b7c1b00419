"""The rows of a table as posts."""

import re
import unicodedata
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import lru_cache, partial
from itertools import islice
from operator import itemgetter

from annotation.formats.columns import (
    guess_mapping,
    listed,
    other_text_columns,
    unused_time_column,
    with_choices,
)
from annotation.formats.ids import ID_FIELDS, IdMaker, drop_rounded, exact_id, plain_digits
from annotation.formats.options import FIELDS, ReadOptions
from annotation.formats.platforms.tool_tables import EXPORT, find_tool
from annotation.formats.record import Post
from annotation.formats.report import Report
from annotation.formats.tables.layout import ABSENT, OpenTable, Rows, find_column, name_key
from annotation.formats.times import Clock
from annotation.text.entities import unescape
from topicsite.errors import InputError

_NOTHING = frozenset({"na", "n/a", "#n/a", "nan", "nat", "null", "none", "<na>", "\\n", "-", "false"})
_MIDNIGHT = re.compile(r"[T ]00:00:00$")


class NoTextColumnError(InputError):
    pass


class TablePosts:
    """A table and the mapping of its columns. `sample` stops every reading after that many rows."""

    def __init__(self, name: str, table: OpenTable, options: ReadOptions, sample: int | None) -> None:
        self.name, self.table, self.sample = name, table, sample
        self.tool = find_tool(table.columns)
        first_rows = [cells for _, cells in islice(self._rows(Report()), 200)]
        guess = guess_mapping(table.columns, first_rows, table.has_header)
        if self.tool and name_key(guess["label"]) == "labels":
            # A platform's moderation labels are not the user's.
            guess["label"] = ""
        for field, names in self.tool.columns.items() if self.tool else ():
            if (index := find_column(table.columns, names.split())) is not None:
                guess[field] = table.columns[index]
        self.mapping = with_choices(name, guess, options.columns, table.columns)
        is_foreign_tool = self.tool not in (None, EXPORT)
        # Collection tools write UTC, whatever the user says of their other files.
        self.options = replace(options, timezone="UTC") if is_foreign_tool else options
        self.format = self.tool.name if self.tool else table.format
        self.is_verbatim = not is_foreign_tool

    def posts(self, report: Report) -> Iterator[tuple[int, Post]]:
        columns, mapping, tool = self.table.columns, self.mapping, self.tool
        if not mapping["text"]:
            raise NoTextColumnError(
                f"{self.name} has no column that is clearly the text. Its columns: {listed(columns)}. "
                "Choose one in the upload's preview, or with --text-column."
            )
        if "created_at" not in self.options.columns and (name := unused_time_column(columns, mapping)):
            report.remark(f"The column “{name}” of {self.name} holds no time that can be read.")
        fields = self._picker(*FIELDS)
        other_texts = [columns.index(name) for name in other_text_columns(columns, mapping)]
        absorbed = {find_column(columns, [name]) for name in tool.absorbs} if tool else set()
        kept = [
            (n, name) for n, name in enumerate(columns) if name not in mapping.values() and n not in absorbed
        ]
        report.extra_columns.update({name: None for n, name in kept if name != f"column {n + 1}"})
        report.has_positions |= not mapping["id"]
        clock, id_maker = Clock(self.name, self.options, self._times_and_ids), IdMaker()
        place_of = lru_cache(maxsize=None)(lambda name: find_column(columns, [name]))
        rejected_before = report.rejected_count
        own_rejections = count = 0
        has_text = self.tool is not None
        for count, (line, cells) in enumerate(self._rows(report), 1):
            post_id, text, day, hour, author, reply_to, retweet_of, quote_of, label, language = fields(
                [*cells, ""]
            )
            if not text:
                text = next((cells[n] for n in other_texts if cells[n]), text)
            if text.strip():
                has_text = True
            elif not self._is_post_without_text(text, post_id, day, author):
                report.reject(self.name, line, "The row has no text.", ",".join(cells))
                own_rejections += 1
                continue
            if self.options.unescape and self.is_verbatim:
                text = unescape(text)
            post = Post(
                post_id or "",
                text or "",
                None,
                author.strip() if author.isascii() else _tidy(author),
                reply_to or "",
                retweet_of or "",
                quote_of or "",
                label.strip() if label.isascii() else _tidy(label),
                language or "",
            )
            if kept:
                post.extra = {name: cells[n] for n, name in kept if cells[n]}
            if day and (written := _written_time(day, hour)):
                post.created_at = clock.utc(written, post_id, line)
                if post.created_at is None:
                    post.extra["unreadable_time"] = written
                    report.tally(
                        "Times that could not be read", f"{self.name}, line {line}, “{written[:40]}”"
                    )
            ids = post_id + reply_to + retweet_of + quote_of
            if not (ids.isdigit() and ids.isascii()) or "0" in (
                reply_to,
                retweet_of,
                quote_of,
            ):
                self._clean_ids(post, report, line)
            originals = tool.refine(post, partial(_cell, cells, place_of)) if tool else ()
            if not post.id:
                post.id = id_maker.make(post)
                if not mapping["id"]:
                    post.position = str(count + report.rejected_count - rejected_before - own_rejections)
            yield line, post
            for original in originals:
                yield line, original
        if count > 1 and not has_text and self.sample is None:
            raise NoTextColumnError(f"The text column of {self.name}, “{mapping['text']}”, is empty.")

    def _rows(self, report: Report) -> Rows:
        rows = islice(self.table.rows(report), self.sample)
        if not (decode := self.tool and self.tool.decode):
            return rows
        return ((line, [cell and decode(cell) for cell in cells]) for line, cells in rows)

    def _picker(self, *fields: str) -> itemgetter:
        """Takes a row with an empty cell added, which stands in for each field that has no column."""
        return itemgetter(
            *(self.table.columns.index(self.mapping[f]) if self.mapping[f] else -1 for f in fields)
        )

    def _times_and_ids(self) -> Iterator[tuple[str, str]]:
        pick = self._picker("created_at", "time_of_day", "id")
        for _, cells in self._rows(Report()):
            day, hour, post_id = pick([*cells, ""])
            yield _written_time(day, hour), post_id

    def _is_post_without_text(self, text: str, post_id: str, day: str, author: str) -> bool:
        """A picture alone is still a post, and others reply to it."""
        return bool(post_id) and (self.tool is EXPORT or (text is not ABSENT and bool(day or author)))

    def _clean_ids(self, post: Post, report: Report, line: int) -> None:
        for field in ID_FIELDS:
            if not (value := getattr(post, field)):
                continue
            value = value.strip() if self.tool is EXPORT else plain_digits(value.strip())
            exact = exact_id(value)
            if self.tool is EXPORT:
                exact = exact and value
            elif value.lower() in _NOTHING or (field != "id" and exact in ("0", "-1") and len(post.id) > 9):
                exact = ""
            setattr(post, field, value if exact is None else exact)
            if exact is None:
                drop_rounded(post, field, report, f"{self.name}, line {line}")


def _cell(cells: list[str], place_of: Callable[[str], int | None], name: str) -> str:
    index = place_of(name)
    return "" if index is None else cells[index] or ""


def _tidy(name: str) -> str:
    return unicodedata.normalize("NFC", name.strip())


def _written_time(day: str, hour: str) -> str:
    day = day.strip()
    if len(day) < 6 and day.lower() in _NOTHING:
        return ""
    return f"{_MIDNIGHT.sub('', day)} {hour.strip()}".strip() if hour else day
