"""Mastodon: statuses from its API, and the outbox of an account's archive."""

import re
from html.parser import HTMLParser
from typing import Any

from annotation.formats.platforms.values import (
    ALIAS,
    Account,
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
from annotation.formats.record import Post
from annotation.formats.times import utc_time
from annotation.text.entities import folded

_PUBLIC = ("https://www.w3.org/ns/activitystreams#Public", "as:Public", "Public")
_PRIVATE = "Followers-only posts and direct messages"


class _Content(HTMLParser):
    """The text of a post's HTML, and the links in it that are not mentions or hashtags."""

    def __init__(self, warning: str, html: str) -> None:
        super().__init__()
        self.pieces: list[str] = []
        self.links: dict[str, None] = {}
        self.hidden_until = ""
        self.feed(html.replace("<![", "&lt;!["))
        self.close()
        self.text = "\n\n".join(filter(None, (warning, "".join(self.pieces).strip())))

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        values = dict(attrs)
        classes = (values.get("class") or "").split()
        if "quote-inline" in classes:
            self.hidden_until = self.hidden_until or tag
        elif tag == "br":
            self.handle_data("\n")
        elif tag == "a" and (href := values.get("href")) and not self.hidden_until:
            kinds = {*classes, values.get("rel")}
            if not kinds & {"mention", "hashtag", "tag"}:
                self.links[href] = None

    def handle_endtag(self, tag: str) -> None:
        if tag == self.hidden_until:
            self.hidden_until = ""
        elif tag in ("p", "li", "blockquote", "pre"):
            self.handle_data("\n" if tag == "li" else "\n\n")

    def handle_data(self, data: str) -> None:
        if not self.hidden_until:
            self.pieces.append(data)


def is_private(record: Json) -> bool:
    """Whether a status or an activity was meant for followers or named people only."""
    if "object" not in record:
        return record.get("visibility") not in (None, "public", "unlisted")
    audience = [at(part, key) for part in (record, record.get("object")) for key in ("to", "cc")]
    return not any(name in _PUBLIC for names in audience for name in listed(names) or [names])


def _is_status(record: Json) -> bool:
    return "content" in record and at(record, "account", "acct") is not None


def _read_status(status: Json, account: Account) -> list[Post]:
    if is_private(status):
        raise NotAPostError(_PRIVATE)
    content = _Content(string(status.get("spoiler_text")), required("text", status.get("content")))
    post = Post(
        id=required("id", status.get("uri"), status.get("id")),
        text=content.text,
        created_at=utc_time(status.get("created_at")),
        author=string(at(status, "account", "acct")),
        reply_to=string(status.get("in_reply_to_id")),
        quote_of=string(at(status, "quote", "quoted_status_id")),
        language=string(status.get("language")),
        mentions=folded(strings(status.get("mentions"), "acct")),
        hashtags=folded(strings(status.get("tags"), "name")),
        urls=tuple(content.links),
        extra=extras(
            **{ALIAS: status.get("id")},
            likes=status.get("favourites_count"),
            reposts=status.get("reblogs_count"),
        ),
    )
    quoted = at(status, "quote", "quoted_status") or status.get("quote")
    return with_originals(post, embedded(_read_status, status.get("reblog")), embedded(_read_status, quoted))


def _unwrap_thread(record: Json) -> list[Any] | None:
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
    content = _Content(string(at(note, "summary")), required("text", at(note, "content")))
    address = f"{string(note.get('url'))} {string(note.get('attributedTo'))}/"
    handle = re.search(r"/@([^/ ]+)/|(?<!/ap)/users/([^/ ]+)/", address)
    mentions, hashtags = (
        folded(strings([tag for tag in listed(note.get("tag")) if at(tag, "type") == kind], "name"))
        for kind in ("Mention", "Hashtag")
    )
    post = Post(
        id=required("id", note.get("id")),
        text=content.text,
        created_at=utc_time(note.get("published") or activity.get("published")),
        author=string(handle and (handle[1] or handle[2]), account.name, note.get("attributedTo")),
        reply_to=string(note.get("inReplyTo")),
        quote_of=string(*map(note.get, ("quote", "quoteUri", "quoteUrl", "_misskey_quote"))),
        language=string(*note["contentMap"]) if isinstance(note.get("contentMap"), dict) else "",
        mentions=mentions,
        hashtags=hashtags,
        urls=tuple(content.links),
    )
    return [post]


def _unwrap_outbox(record: Json) -> list[Any] | None:
    return listed(record["orderedItems"]) if "orderedItems" in record else None


API = Platform("Mastodon API", _is_status, _read_status, _unwrap_thread)
OUTBOX = Platform("Mastodon outbox", _is_activity, _read_activity, _unwrap_outbox)
