"""Takes what is private out of an upload before it is stored."""

import json
import re
import shutil
import zipfile
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import IO, Any

from annotation.formats.accounts import USED, companion_kind, read_account
from annotation.formats.decoding import TextFile
from annotation.formats.json_records import is_json, json_records
from annotation.formats.options import ReadOptions
from annotation.formats.platforms import find_platform, items, mastodon, x_archive
from annotation.formats.platforms.layouts import is_public_chat
from annotation.formats.platforms.twitter_v1 import tweet_post
from annotation.formats.platforms.values import DamagedRecordError, at, listed
from annotation.formats.report import Report
from annotation.formats.sources import Source, find_sources
from topicsite.errors import InputError

_TELEGRAM_ACCOUNT = re.compile(
    r'\s*\{\s*"about":\s*"[^\n]{0,2000}?",\s*"(?:personal_information|profile_pictures|contacts|chats)":'
)


def keep_public(path: Path | str) -> None:
    """Rewrite the file in place without messages, followers-only posts or account details.

    It then gives the same posts as before. A file that cannot be checked is deleted, and the cause raised.
    """
    path = Path(path)
    draft = path.with_name(f".{path.name[:100]}.public")
    try:
        if _write_public(path, draft):
            draft.replace(path)
    except BaseException:
        draft.unlink(missing_ok=True)
        if path.is_file():
            path.unlink()
        raise


def _write_public(path: Path, draft: Path) -> bool:
    """False if the file can stay as it is."""
    sources = find_sources(path, Report())
    texts = [_as_text(source) for source in sources]
    parts = [
        (text.source, _public_lines(text, texts)) for text in texts if companion_kind(text) in ("", *USED)
    ]
    if not parts:
        raise InputError(f"{path.name} is a private part of an archive, and holds no public posts.")
    if (
        len(parts) == len(sources)
        and not sources[0].upload.has_unread_files
        and all(lines is None for _, lines in parts)
    ):
        return False
    if not sources[0].member:
        with draft.open("wb") as stream:
            _write(*parts[0], stream)
        return True
    with zipfile.ZipFile(draft, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for source, lines in parts:
            with archive.open(source.member.lstrip("/"), "w", force_zip64=True) as member:
                _write(source, lines, member)
    return True


def _as_text(source: Source) -> TextFile:
    try:
        return TextFile(source, ReadOptions(), Report())
    except InputError:
        # The user may yet name its encoding, so it is checked rather than refused.
        return TextFile(source, ReadOptions(encoding="utf-8"), Report())


def _write(source: Source, lines: Iterable[str] | None, stream: IO[bytes]) -> None:
    if lines is None:
        with source.open() as whole:
            shutil.copyfileobj(whole, stream)
    else:
        stream.writelines(f"{line}\n".encode() for line in lines)


def _public_lines(text: TextFile, others: list[TextFile]) -> Iterable[str] | None:
    """What may be kept of a file; None for all of it."""
    kind = companion_kind(text)
    if kind in ("account", "actor"):
        name = read_account(text.source, [text]).name
        if kind == "actor":
            return [json.dumps({"preferredUsername": name, "inbox": ""})]
        return ["window.YTD.account.part0 = " + json.dumps([{"account": {"username": name}}])]
    if kind == "note_tweet":
        return _notes_of_public_posts(text, others)
    if _TELEGRAM_ACCOUNT.match(text.head):
        return _public_chats(text)
    if is_json(text) and find_platform(text) in (mastodon.API, mastodon.OUTBOX):
        return _public_activities(text)
    return None


def _notes_of_public_posts(notes: TextFile, others: list[TextFile]) -> list[str] | None:
    """An archive also has the long forms of deleted posts, and of those for a closed circle."""
    if not notes.source.member:
        return None
    kept: dict[str, None] = {}
    for text in others:
        if x_archive.file_kind(text.head) == "tweets":
            account = read_account(text.source, [notes])
            for _, record, _ in json_records(text, Report()):
                tweet = at(record, "tweet") or record
                with suppress(DamagedRecordError):
                    if isinstance(tweet, dict) and (note := x_archive.long_form(tweet_post(tweet), account)):
                        kept[json.dumps(note)] = None
    return ["window.YTD.note_tweet.part0 = [", ",\n".join(kept), "]"]


def _public_chats(text: TextFile) -> Iterator[str]:
    """Contacts and sessions go. A private message leaves a blank one, so that the import still counts it."""
    blank = {"id": 1, "type": "message", "date_unixtime": "1000000000", "text": "", "text_entities": []}
    for _, export, _ in json_records(text, Report()):
        chats = [chat for key in ("chats", "left_chats") for chat in listed(at(export, key, "list"))]
        kept = [
            chat
            if is_public_chat(at(chat, "type"))
            else {"type": "private", "messages": [blank] * len(listed(at(chat, "messages")))}
            for chat in chats
        ]
        yield json.dumps({"chats": {"list": kept}})


def _public_activities(text: TextFile) -> Iterator[str]:
    """A private or unreadable record leaves a blank one, so that the import's report still counts it."""
    report = Report()
    for record in json_records(text, report):
        yield from (json.dumps(_public_part(item)) for item in items(record.value))
    yield from ['{"damaged"}'] * report.rejected_count


def _public_part(item: Any) -> Any:
    if isinstance(item, list):
        return [_public_part(each) for each in item]
    if not isinstance(item, dict):
        return item
    if not mastodon.is_private(item):
        return {key: _public_part(value) for key, value in item.items()}
    if "visibility" in item:
        return mastodon.PRIVATE_STATUS
    return {"type": "Create", "object": {}}
