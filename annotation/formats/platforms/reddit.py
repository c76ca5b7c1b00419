"""Reddit: Pushshift and Arctic Shift dumps, and the listings of its API."""

import re
from typing import Any

from annotation.formats.platforms.values import (
    Account,
    Json,
    NotAPostError,
    Platform,
    at,
    extras,
    listed,
    required,
    string,
)
from annotation.formats.record import EDITED_AT, Post
from annotation.formats.times import utc_time
from annotation.text.entities import folded, unescape, urls

REMOVED = re.compile(
    r"\[ ?(?:deleted(?: by user)?|removed(?: by (?:reddit|moderator)\b.{0,200})?) ?\]\s*", re.I
)
"""What Reddit shows in place of a text or a name that is gone."""
_ESCAPED = re.compile(r"\\([!-/:-@\[-`{-~])")
_SPACERS = re.compile(r"&#x200b;|&#8203;|\u200b", re.IGNORECASE)
_USER = re.compile(r"(?<![\w/])/?u/([\w-]{3,})")


def _recognises(record: Json) -> bool:
    is_comment = "body" in record and ("parent_id" in record or "link_id" in record)
    is_submission = "title" in record and ("selftext" in record or "is_self" in record)
    return "id" in record and "created_utc" in record and (is_comment or is_submission)


def _read(record: Json, account: Account) -> list[Post]:
    if record.get("kind") == "more":
        raise NotAPostError("Stubs for comments that were not loaded")
    is_comment = "title" not in record or "body" in record
    if is_comment:
        text = required("text", record.get("body"))
    else:
        text = submission_text(required("text", record["title"]), string(record.get("selftext")))
    text = plain_text(text) if is_comment else text
    links = list(urls(text.replace("](", " ")))
    if not is_comment and record.get("is_self") is False and (link := string(record.get("url"))):
        links.append(unescape(link))
    author = string(record.get("author"))
    post = Post(
        id=full_name(required("id", record.get("id")), is_comment),
        text=text,
        created_at=utc_time(record.get("created_utc")),
        author="" if REMOVED.fullmatch(author) else author,
        reply_to=_parent(record) if is_comment else "",
        quote_of=string(record.get("crosspost_parent")),
        mentions=folded(_USER.findall(text)),
        urls=tuple(dict.fromkeys(links)),
        extra=extras(
            subreddit=record.get("subreddit"),
            score=record.get("score"),
            likes=record.get("score"),
            reposts=record.get("num_crossposts"),
            replies=record.get("num_comments"),
        ),
    )
    if edited := utc_time(record.get("edited")):
        post.extra[EDITED_AT] = edited.isoformat()
    return [post]


def plain_text(markdown: str) -> str:
    """Without the backslashes and the empty paragraphs that Reddit's editor adds."""
    text = _ESCAPED.sub(r"\1", unescape(markdown)).replace("&nbsp;", " ").replace("&#x20;", " ")
    return re.sub(r"\n{3,}", "\n\n", _SPACERS.sub("", text)).strip() if _SPACERS.search(text) else text


def submission_text(title: str, below: str) -> str:
    """A title is not Markdown."""
    parts = [part for part in (unescape(title), plain_text(below)) if part and not REMOVED.fullmatch(part)]
    return "\n\n".join(parts) or title


def full_name(bare: str, is_comment: bool) -> str:
    """Comments and submissions are numbered apart, so an id needs the prefix by which replies name it."""
    return bare if bare.startswith(("t1_", "t3_")) else ("t1_" if is_comment else "t3_") + bare


def _parent(comment: Json) -> str:
    parent = comment.get("parent_id")
    if type(parent) is not int:
        return string(parent, comment.get("link_id"))
    # Pushshift's late API gave a parent comment's base-36 id as a number.
    digits = ""
    while parent > 0:
        parent, digit = divmod(parent, 36)
        digits = "0123456789abcdefghijklmnopqrstuvwxyz"[digit] + digits
    return f"t1_{digits}"


def _unwrap(record: Json) -> list[Any] | None:
    data = record.get("data")
    if record.get("kind") == "Listing":
        children = listed(at(data, "children"))
        return [
            item for child in children for item in (isinstance(child, dict) and _unwrap(child)) or [child]
        ]
    if record.get("kind") in ("t1", "t3") and isinstance(data, dict):
        replies = data.get("replies")
        return [data, *((isinstance(replies, dict) and _unwrap(replies)) or [])]
    return None


PLATFORM = Platform("Reddit", _recognises, _read, _unwrap, "kind")
