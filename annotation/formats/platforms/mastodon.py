"""Mastodon: statuses from its API, and the outbox of an account's archive."""

import re
from typing import Any

from annotation.formats.platforms.markup import Markup
from annotation.formats.platforms.tool import from_json
from annotation.formats.platforms.values import (
    Account,
    DeletionNoticeError,
    Json,
    NotAPostError,
    Platform,
    at,
    embedded,
    extras,
    listed,
    required,
    string,
    strings,
    with_originals,
)
from annotation.formats.record import ALIAS, EDITED_AT, Post
from annotation.formats.times import utc_time
from annotation.text.entities import folded

_PUBLIC = ("https://www.w3.org/ns/activitystreams#Public", "as:Public", "Public")
PRIVATE_STATUS = {"content": "", "account": {"acct": ""}, "visibility": "private"}
"""Stands in for one of which nothing may be kept."""
_SERVER = re.compile(r"https?://([\w.-]+)")
_PRIVATE = "Followers-only posts and direct messages"


def is_private(record: Json) -> bool:
    """Whether a status or an activity was meant for followers or named people only."""
    if "object" not in record:
        return record.get("visibility") not in (None, "public", "unlisted")
    audience = [at(part, key) for part in (record, record.get("object")) for key in ("to", "cc")]
    return not any(name in _PUBLIC for names in audience for name in listed(names) or [names])


def _with_server(name: Any, *addresses: Any) -> str:
    """A server leaves its own name off its accounts, and many servers have an `admin`."""
    handle, server = string(name).lstrip("@"), _SERVER.match(string(*addresses))
    return f"{handle}@{server[1].lower()}" if handle and server and "@" not in handle else handle


def _is_status(record: Json) -> bool:
    return ("content" in record and at(record, "account", "acct") is not None) or _is_deletion(record)


def _is_deletion(record: Json) -> bool:
    return record.get("event") == "delete" and type(record.get("payload")) is str


def _read_status(status: Json, account: Account) -> list[Post]:
    if _is_deletion(status):
        raise DeletionNoticeError(required("id", status["payload"]))
    if is_private(status):
        raise NotAPostError(_PRIVATE)
    content = Markup(required("text", status.get("content")), string(status.get("spoiler_text")))
    author = _with_server(at(status, "account", "acct"), at(status, "account", "url"), status.get("uri"))
    post = Post(
        id=required("id", status.get("uri"), status.get("id")),
        text=content.text,
        created_at=utc_time(status.get("created_at")),
        author=author,
        reply_to=string(status.get("in_reply_to_id")),
        quote_of=string(at(status, "quote", "quoted_status_id")),
        language=string(status.get("language")),
        mentions=folded(
            _with_server(at(each, "acct"), at(each, "url")) for each in listed(status.get("mentions"))
        ),
        hashtags=folded(strings(status.get("tags"), "name")),
        urls=tuple(content.links),
        extra=extras(
            **{ALIAS: status.get("id"), EDITED_AT: status.get("edited_at")},
            likes=status.get("favourites_count"),
            reposts=status.get("reblogs_count"),
            replies=status.get("replies_count"),
        ),
    )
    quoted = at(status, "quote", "quoted_status") or status.get("quote")
    return with_originals(post, embedded(_read_status, status.get("reblog")), embedded(_read_status, quoted))


def _unwrap(record: Json) -> list[Any] | None:
    """An event of the streaming API, or a thread."""
    if type(event := record.get("event")) is str and event != "delete" and "payload" in record:
        payload = record["payload"]
        status = from_json(payload) if type(payload) is str else payload
        if event in ("update", "status.update") and isinstance(status, dict) and _is_status(status):
            return [status]
        # These can quote a private message, so nothing of them is kept.
        if event in ("notification", "conversation"):
            return [PRIVATE_STATUS]
    is_thread = "ancestors" in record and "descendants" in record
    return listed(record["ancestors"]) + listed(record["descendants"]) if is_thread else None


def _is_activity(record: Json) -> bool:
    return record.get("type") in ("Create", "Announce") and "object" in record


def _read_activity(activity: Json, account: Account) -> list[Post]:
    if is_private(activity):
        raise NotAPostError(_PRIVATE)
    if activity.get("type") == "Announce":
        raise NotAPostError("Boosts, of which an outbox holds no text")
    note: Any = activity.get("object")
    content = Markup(required("text", at(note, "content")), string(at(note, "summary")))
    address = f"{string(note.get('url'))} {string(note.get('attributedTo'))}/"
    handle = re.search(r"/@([^/ ]+)/|(?<!/ap)/users/([^/ ]+)/", address)
    named, tags = (
        [tag for tag in listed(note.get("tag")) if at(tag, "type") == kind] for kind in ("Mention", "Hashtag")
    )
    author = _with_server(string(handle and (handle[1] or handle[2]), account.name), note.get("id"))
    post = Post(
        id=required("id", note.get("id")),
        text=content.text,
        created_at=utc_time(note.get("published") or activity.get("published")),
        author=author or string(note.get("attributedTo")),
        reply_to=string(note.get("inReplyTo")),
        quote_of=string(*map(note.get, ("quote", "quoteUri", "quoteUrl", "_misskey_quote"))),
        language=string(*note["contentMap"]) if isinstance(note.get("contentMap"), dict) else "",
        mentions=folded(_with_server(at(tag, "name"), at(tag, "href")) for tag in named),
        hashtags=folded(strings(tags, "name")),
        urls=tuple(content.links),
        extra=extras(
            **{EDITED_AT: note.get("updated")},
            likes=at(note, "likes", "totalItems"),
            reposts=at(note, "shares", "totalItems"),
        ),
    )
    return [post]


def _unwrap_outbox(record: Json) -> list[Any] | None:
    return listed(record["orderedItems"]) if "orderedItems" in record else None


API = Platform("Mastodon API", _is_status, _read_status, _unwrap, "event ancestors")
OUTBOX = Platform("Mastodon outbox", _is_activity, _read_activity, _unwrap_outbox, "orderedItems")
