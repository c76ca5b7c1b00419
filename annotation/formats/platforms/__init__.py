"""The JSON of platforms and collection tools. Each module reads one, and a file may mix them."""

from collections.abc import Iterator
from itertools import islice
from typing import Any

from annotation.formats.decoding import TextFile
from annotation.formats.ids import ID_FIELDS, IdMaker, drop_rounded, exact_id
from annotation.formats.json_records import json_records
from annotation.formats.nesting import has_text, lists_inside, spread
from annotation.formats.options import FIELDS
from annotation.formats.platforms import (
    bluesky,
    mastodon,
    reddit,
    snscrape,
    twitter_v1,
    twitter_v2,
    x_archive,
    x_web,
    youtube,
)
from annotation.formats.platforms.values import (
    Account,
    DamagedRecordError,
    DeletionNoticeError,
    NotAPostError,
    Platform,
    string,
)
from annotation.formats.record import Post
from annotation.formats.report import Report
from annotation.formats.tables.records import cell_text

PLATFORMS = (
    x_web.PLATFORM,
    snscrape.PLATFORM,
    twitter_v1.PLATFORM,
    x_archive.PLATFORM,
    twitter_v2.PLATFORM,
    mastodon.API,
    mastodon.OUTBOX,
    bluesky.VIEWS,
    bluesky.JETSTREAM,
    reddit.PLATFORM,
    youtube.PLATFORM,
)
_WRAPPER_KEYS = frozenset(key for platform in PLATFORMS for key in platform.wrapper_keys.split())


def find_platform(text: TextFile) -> Platform | None:
    """The platform of the first record that has one; None for a table of the user's own making."""
    if x_archive.file_kind(text.head) == "tweets":
        return x_archive.PLATFORM
    for record in islice(json_records(text, Report()), 200):
        for item in items(record.value):
            if platform := _platform_of(item):
                return platform
    return mastodon.OUTBOX if '"orderedItems"' in text.head[:20000] else None


def items(value: Any) -> list[Any]:
    """The posts of a page or an envelope, or else the record itself."""
    if not isinstance(value, dict):
        return [value]
    if (inside := _opened(value)) is not None:
        return inside
    if _platform_of(value) or ("id" in value and has_text(value)) or "text" in value:
        return [value]
    if (rows := spread(value)) != [value]:
        return rows
    lists = lists_inside(value, lambda item: _platform_of(item) or _opened(item) is not None)
    wanted = [rows for path, holder, rows, is_wanted in lists if is_wanted and rows is holder[path[-1]]]
    return [item for rows in wanted for row in rows for item in items(row)] if wanted else [value]


def _opened(value: Any) -> list[Any] | None:
    if isinstance(value, dict) and not _WRAPPER_KEYS.isdisjoint(value):
        for platform in PLATFORMS:
            if (inside := platform.unwrap(value)) is not None:
                return inside
    return None


def platform_posts(
    text: TextFile, usual: Platform, account: Account, report: Report
) -> Iterator[tuple[int, Post]]:
    id_maker = IdMaker()
    unseen = ["created_at", "author", "reply_to", "retweet_of", "quote_of", "label"]
    for line, value, _ in json_records(text, report):
        for item in items(twitter_v2.with_includes(value, account)):
            platform = usual if usual is x_archive.PLATFORM else _platform_of(item) or usual
            try:
                if not isinstance(item, dict):
                    raise DamagedRecordError("The record is not a JSON object.")
                posts = platform.read(item, account)
            except NotAPostError as kind:
                if isinstance(kind, DeletionNoticeError):
                    report.deleted_ids.add(kind.post_id)
                    report.tally(f"{kind}")
                else:
                    report.tally(f"{kind}, left out")
                continue
            except DamagedRecordError as cause:
                report.reject(text.name, line, str(cause), cell_text(item))
                continue
            report.add_format(platform.name)
            posts[0].label = string(item.get("label")).strip()
            if (
                any(found := [getattr(posts[0], field) for field in unseen])
                or usual.name not in report.columns
            ):
                unseen = [field for field, value in zip(unseen, found, strict=True) if not value]
                report.columns[usual.name] = _fields_read(text.name, usual, unseen)
            for post in posts:
                for field in ID_FIELDS:
                    if (key := getattr(post, field)) and not key.isdigit() and exact_id(key) is None:
                        drop_rounded(post, field, report, f"{text.name}, line {line}")
                post.id = post.id or id_maker.make(post)
                yield line, post


def _fields_read(file: str, platform: Platform, unseen: list[str]) -> str:
    absent = f" Not found: {', '.join(FIELDS[field].lower() for field in unseen)}." if unseen else ""
    return f"Fields of {file}: those of {platform.name}.{absent}"


def _platform_of(item: Any) -> Platform | None:
    if isinstance(item, dict):
        for platform in PLATFORMS:
            if platform.recognises(item):
                return platform
    return None
