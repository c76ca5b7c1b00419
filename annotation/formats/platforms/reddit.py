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
from annotation.formats.record import Post
from annotation.formats.times import utc_time
from annotation.text.entities import folded, unescape, urls

_GONE = ("[deleted]", "[removed]")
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
        below = string(record.get("selftext"))
        text = required("text", record["title"]) + (f"\n\n{below}" if below and below not in _GONE else "")
    text = unescape(text)
    links = list(urls(text.replace("](", " ")))
    if not is_comment and record.get("is_self") is False and (link := string(record.get("url"))):
        links.append(unescape(link))
    author = string(record.get("author"))
    post = Post(
        id=full_name(required("id", record.get("id")), is_comment),
        text=text,
        created_at=utc_time(record.get("created_utc")),
        author="" if author in _GONE else author,
        reply_to=_parent(record) if is_comment else "",
        quote_of=string(record.get("crosspost_parent")),
        mentions=folded(_USER.findall(text)),
        urls=tuple(dict.fromkeys(links)),
        extra=extras(subreddit=record.get("subreddit"), score=record.get("score")),
    )
    return [post]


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


PLATFORM = Platform("Reddit", _recognises, _read, _unwrap)
