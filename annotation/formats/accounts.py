"""The files that come with an account's posts in its archive, and are not posts themselves."""

import re
from pathlib import PurePosixPath

from annotation.formats.decoding import TextFile
from annotation.formats.json_records import json_records
from annotation.formats.platforms.twitter_v2 import indexed
from annotation.formats.platforms.values import Account, at, string
from annotation.formats.platforms.x_archive import file_kind
from annotation.formats.report import Report
from annotation.formats.sources import Source
from annotation.formats.times import utc_time

USED = ("account", "note_tweet", "actor", "includes")
# academictwitteR saves each page's tweets as data_ID.json, and their authors and originals beside them.
_INCLUDES = re.compile(r'users_\d+\.json\s*\{\s*"(users|tweets|media|places|polls)"')
_ACTOR = re.compile(
    r'\s*\{(?=.*"preferredUsername")(?=.*"inbox")(?!.*"orderedItems")(?!.*"content")', re.DOTALL
)


def companion_kind(text: TextFile) -> str:
    """One of `USED`, the name of another part of an X archive, or empty for a file that may hold posts."""
    if _INCLUDES.match(text.name + text.head[:40]):
        return "includes"
    kind = "actor" if _ACTOR.match(text.head) else file_kind(text.head)
    return "" if kind == "tweets" else kind


def read_account(source: Source, companions: list[TextFile]) -> Account:
    """What the files beside a source say: those in its folder of an archive, or those given loose with it."""
    account = Account()
    own_includes = source.name.replace("data_", "users_")
    for text in companions:
        if text.name.startswith("users_") and text.name != own_includes:
            continue
        if _folder(text.source) != _folder(source) or (kind := companion_kind(text)) not in USED:
            continue
        for _, record, _ in json_records(text, Report()):
            if kind == "includes":
                account.includes = indexed(record)
            account.name = string(
                at(record, "account", "username"), at(record, "preferredUsername"), account.name
            )
            if sent := utc_time(at(record, "noteTweet", "createdAt")):
                account.long_posts.setdefault(sent.replace(microsecond=0), []).append(record)
    return account


def _folder(source: Source) -> object:
    return (source.upload.path, PurePosixPath(source.member).parent) if source.member else None
