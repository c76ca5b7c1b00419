"""The JSON of platforms and collection tools. Each module reads one, and a file may mix them."""

from collections.abc import Iterator
from itertools import islice
from typing import Any

from annotation.formats.decoding import TextFile
from annotation.formats.ids import ID_FIELDS, IdMaker, drop_rounded, exact_id
from annotation.formats.json_records import json_records
from annotation.formats.platforms import (
    bluesky,
    mastodon,
    reddit,
    snscrape,
    twitter_v1,
    twitter_v2,
    x_archive,
    x_web,
)
from annotation.formats.platforms.values import Account, DamagedRecordError, NotAPostError, Platform, string
from annotation.formats.record import Post
from annotation.formats.report import Report
from annotation.formats.tables.records import cell_text, wrapped_items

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
)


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
    for platform in PLATFORMS:
        if (inside := platform.unwrap(value)) is not None:
            return inside
    return [value] if _platform_of(value) else wrapped_items(value)


def platform_posts(
    text: TextFile, usual: Platform, account: Account, report: Report
) -> Iterator[tuple[int, Post]]:
    id_maker = IdMaker()
    for line, value, _ in json_records(text, report):
        for item in items(value):
            platform = usual if usual is x_archive.PLATFORM else _platform_of(item) or usual
            try:
                if not isinstance(item, dict):
                    raise DamagedRecordError("The record is not a JSON object.")
                posts = platform.read(item, account)
            except NotAPostError as kind:
                report.tally(f"{kind}, left out")
                continue
            except DamagedRecordError as cause:
                report.reject(text.name, line, str(cause), cell_text(item))
                continue
            report.add_format(platform.name)
            posts[0].label = string(item.get("label")).strip()
            for post in posts:
                for field in ID_FIELDS:
                    if exact_id(getattr(post, field)) is None:
                        drop_rounded(post, field, report, f"{text.name}, line {line}")
                post.id = post.id or id_maker.make(post)
                yield line, post


def _platform_of(item: Any) -> Platform | None:
    if isinstance(item, dict):
        for platform in PLATFORMS:
            if platform.recognises(item):
                return platform
    return None
