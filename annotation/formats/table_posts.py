"""The rows of a table as posts."""

import re
import unicodedata
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cache, partial
from operator import itemgetter

from annotation.formats.cells import MISSING
from annotation.formats.ids import ID_FIELDS, STATUS_URL, IdMaker, drop_rounded, exact_id, plain_digits
from annotation.formats.mapping import MappedTable
from annotation.formats.options import FIELDS, NoTextColumnError, OpenQuestionError, Question
from annotation.formats.platforms.tool_tables import EXPORT
from annotation.formats.platforms.values import NotAPostError
from annotation.formats.record import Post
from annotation.formats.report import Report
from annotation.formats.tables.layout import ABSENT, find_column
from annotation.formats.times import Clock
from annotation.text.entities import unescape

_NOTHING = frozenset({"na", "n/a", "#n/a", "nan", "nat", "null", "none", "<na>", "\\n", "-", "false"})
_NOBODY = MISSING | {"None", "null", "N/A", "[deleted]"}
_MIDNIGHT = re.compile(r"[T ]00:00:00$")


def table_posts(mapped: MappedTable, report: Report) -> Iterator[tuple[int, Post]]:
    name, tool, columns = mapped.name, mapped.tool, mapped.table.columns
    mapped.describe(report)
    fields, kept, fallbacks = _picker(mapped, *FIELDS), mapped.kept(), mapped.fallbacks()
    report.extra_columns.update({key: None for n, key in kept if key != f"column {n + 1}"})
    has_ids, refine = bool(mapped.mapping["id"]), tool and tool.refine
    report.has_positions |= not has_ids
    options = replace(mapped.options, timezone=mapped.zone)
    clock, id_maker = Clock(name, options, partial(_times_and_ids, mapped)), IdMaker()
    place_of = cache(lambda column: find_column(columns, [column]))
    author_of, label_of = cache(_author), cache(partial(_label, mapped))
    unescapes = options.unescape and mapped.is_verbatim
    # A row that the table's own reader rejects never comes here, but has a number.
    count, rejected = 0, report.rejected_count
    has_text = tool is not None
    for line, cells in mapped.rows(report):
        count += 1 + report.rejected_count - rejected
        post_id, text, day, hour, author, reply_to, retweet_of, quote_of, label, language = fields(
            _with_fallbacks(cells, fallbacks) if fallbacks else [*cells, ""]
        )
        if text.strip():
            has_text = True
        elif not _is_post_without_text(mapped, text, post_id, day, author):
            report.reject(name, line, "The row has no text.", "\t".join(cells))
            rejected = report.rejected_count
            continue
        post = Post(
            post_id or "",
            unescape(text) if unescapes else text or "",
            None,
            author_of(author),
            reply_to or "",
            retweet_of or "",
            quote_of or "",
            label_of(label),
            language or "",
        )
        if kept:
            post.extra = {key: cells[n] for n, key in kept if cells[n]}
        if day and (written := _written_time(day, hour) if hour or len(day) < 9 else day.strip()):
            post.created_at = clock.utc(written, post_id, line)
            if post.created_at is None:
                post.extra["unreadable_time"] = written
                report.tally("Times that could not be read", f"{name}, line {line}, “{written[:40]}”")
        ids = post_id + reply_to + retweet_of + quote_of
        if not (ids.isdigit() and ids.isascii()) or (
            len(ids) > len(post_id) and ("0" in (reply_to, retweet_of, quote_of) or reply_to == post_id)
        ):
            _clean_ids(mapped, post, report, line)
        try:
            originals = refine and refine(post, partial(_cell, cells, place_of))
        except NotAPostError as kind:
            report.tally(f"{kind}, left out")
        else:
            if not post.id:
                post.id = id_maker.make(post)
                post.position = "" if has_ids else str(count)
            yield line, post
            for original in originals or ():
                yield line, original
        rejected = report.rejected_count
    if count > 1 and not has_text and mapped.sample is None:
        raise NoTextColumnError(f"The text column of {name}, “{mapped.mapping['text']}”, is empty.")


def _picker(mapped: MappedTable, *fields: str) -> itemgetter:
    """Takes a row with an empty cell added, which stands in for each field that has no column."""
    columns, mapping = mapped.table.columns, mapped.mapping
    return itemgetter(*(columns.index(mapping[field]) if mapping[field] else -1 for field in fields))


def _with_fallbacks(cells: list[str], fallbacks: list[tuple[int, list[int]]]) -> list[str]:
    filled = [*cells, ""]
    for place, others in fallbacks:
        if not cells[place]:
            filled[place] = next((cells[n] for n in others if cells[n]), cells[place])
    return filled


def _times_and_ids(mapped: MappedTable) -> Iterator[tuple[str, str]]:
    pick, fallbacks = _picker(mapped, "created_at", "time_of_day", "id"), mapped.fallbacks()
    for _, cells in mapped.rows(Report()):
        day, hour, post_id = pick(_with_fallbacks(cells, fallbacks))
        yield _written_time(day, hour), post_id


def _is_post_without_text(mapped: MappedTable, text: str, post_id: str, day: str, author: str) -> bool:
    """A picture alone is still a post, and others reply to it."""
    is_whole_row = text is not ABSENT or (mapped.tool is not None and mapped.table.marks_missing)
    return bool(post_id) and (mapped.tool is EXPORT or (is_whole_row and bool(day or author)))


def _clean_ids(mapped: MappedTable, post: Post, report: Report, line: int) -> None:
    is_export = mapped.tool is EXPORT
    for field in ID_FIELDS:
        if not (value := getattr(post, field).strip()):
            setattr(post, field, "")
            continue
        if mapped.reads_addresses and (address := STATUS_URL.fullmatch(value)):
            value = address[1]
        value = value if is_export else plain_digits(value)
        exact = exact_id(value)
        is_no_link = exact in (post.id, "root") or (exact in ("0", "-1") and len(post.id) > 9)
        if is_export:
            exact = exact and value
        elif value.lower() in _NOTHING or (field != "id" and is_no_link):
            exact = ""
        setattr(post, field, value if exact is None else exact)
        if exact is None:
            drop_rounded(post, field, report, f"{mapped.name}, line {line}")


def _cell(cells: list[str], place_of: Callable[[str], int | None], name: str) -> str:
    index = place_of(name)
    return "" if index is None else cells[index] or ""


def _author(cell: str) -> str:
    name = unicodedata.normalize("NFC", cell.strip())
    return "" if name in _NOBODY else name.lstrip("@＠")


def _label(mapped: MappedTable, cell: str) -> str:
    label = unicodedata.normalize("NFC", cell.strip())
    if label not in MISSING or mapped.table.marks_missing or mapped.tool is EXPORT:
        return label
    if label == "NA" and mapped.na_is_label is None:
        text = (
            f"{mapped.name}: is “NA” in the column “{mapped.mapping['label']}” a label, or does it mean none?"
        )
        raise OpenQuestionError(Question("na_is_label", text))
    return label if label == "NA" and mapped.na_is_label else ""


def _written_time(day: str, hour: str) -> str:
    day = day.strip()
    if len(day) < 6 and day.lower() in _NOTHING:
        return ""
    return f"{_MIDNIGHT.sub('', day)} {hour.strip()}".strip() if hour else day
