"""Bluesky: post views (bare, in feeds and in threads) and Jetstream events."""

from datetime import datetime, timedelta
from typing import Any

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
)
from annotation.formats.record import EDITED_AT, Post
from annotation.formats.times import utc_time
from annotation.text.entities import folded

_POSTS = "app.bsky.feed.post"
_CLOCK_SKEW = timedelta(minutes=5)


def _post(uri: str, record: Any, author: str, received: Any) -> Post:
    text = required("text", at(record, "text"))
    mentions, hashtags, links = [], strings(record.get("tags")), []
    for facet in listed(record.get("facets")):
        for feature in listed(at(facet, "features")):
            if did := string(at(feature, "did")):
                # Where authors are known by DID alone, mentions must be too, or the two would never meet.
                mentions.append(did if author.startswith("did:") else _covered(text, facet) or did)
            hashtags.append(string(at(feature, "tag")))
            links.append(string(at(feature, "uri")))
    embed = record.get("embed")
    links.append(string(at(embed, "external", "uri"), at(embed, "media", "external", "uri")))
    quoted = string(at(embed, "record", "uri"), at(embed, "record", "record", "uri"))
    return Post(
        id=uri,
        text=text,
        created_at=_sent(utc_time(_either(record, "createdAt", "created_at")), utc_time(received)),
        author=author,
        reply_to=string(at(record, "reply", "parent", "uri")),
        quote_of=quoted if f"/{_POSTS}/" in quoted else "",
        language=string(*listed(record.get("langs"))),
        mentions=folded(mentions),
        hashtags=folded(hashtags),
        urls=tuple(strings(links)),
    )


def _sent(claimed: datetime | None, received: datetime | None) -> datetime | None:
    """The author's app sets the time. It can be earlier, for a post moved from elsewhere, but never later."""
    return received if not claimed or (received and claimed - received > _CLOCK_SKEW) else claimed


def _either(record: Any, key: str, in_python_sdk: str) -> Any:
    return at(record, in_python_sdk) if at(record, key) is None else at(record, key)


def _covered(text: str, facet: Json) -> str:
    """Facets count UTF-8 bytes."""
    start = _either(facet.get("index"), "byteStart", "byte_start")
    end = _either(facet.get("index"), "byteEnd", "byte_end")
    covered = text.encode()[start:end].decode(errors="ignore") if type(start) is type(end) is int else ""
    return covered if covered.startswith("@") and " " not in covered else ""


def _is_view(record: Json) -> bool:
    view = record["post"] if isinstance(record.get("post"), dict) else record
    return string(view.get("uri")).startswith("at://") and isinstance(
        view.get("record") or view.get("value"), dict
    )


def _read_view(item: Json, account: Account) -> list[Post]:
    view = item["post"] if isinstance(item.get("post"), dict) else item
    if any(view.get(key) is True for key in ("notFound", "not_found", "blocked")):
        raise NotAPostError("Deleted or blocked posts")
    uri = required("id", view.get("uri"))
    if f"/{_POSTS}/" not in uri:
        raise NotAPostError("Records other than posts")
    handle = string(at(view, "author", "handle")).replace("handle.invalid", "")
    author = handle or uri.removeprefix("at://").partition("/")[0]
    post = _post(
        uri, view.get("record") or view.get("value"), author, _either(view, "indexedAt", "indexed_at")
    )
    post.extra = extras(
        likes=_either(view, "likeCount", "like_count"),
        reposts=_either(view, "repostCount", "repost_count"),
        replies=_either(view, "replyCount", "reply_count"),
    )
    quoted = at(view, "embed", "record", "record") or at(view, "embed", "record")
    originals = (quoted, at(item, "reply", "parent"), at(item, "reply", "root"))
    return [post, *(context for original in originals for context in embedded(_read_view, original))]


def _unwrap(record: Json) -> list[Any] | None:
    for key in ("feed", "posts", "records", "thread"):
        items = [at(item, "value") if at(item, "value", "post") else item for item in listed(record.get(key))]
        if any(isinstance(item, dict) and _is_view(item) for item in items):
            return items
    if record.get("feed") == [] or (record.get("posts") == [] and "cursor" in record):
        return []
    node = record.get("thread", record)
    is_thread = isinstance(at(node, "post", "record"), dict) and (node is not record or "replies" in node)
    return _thread(node) if is_thread else None


def _thread(node: Any) -> list[Any]:
    if not isinstance(node, dict):
        return []
    replies = [view for reply in listed(node.get("replies")) for view in _thread(reply)]
    return [*_thread(node.get("parent")), node.get("post", node), *replies]


def _is_event(record: Json) -> bool:
    return ("did" in record and "time_us" in record and "kind" in record) or bool(
        at(record, "payload", "did")
    )


def _read_event(event: Json, account: Account) -> list[Post]:
    event = event["payload"] if isinstance(event.get("payload"), dict) else event
    commit: Any = event.get("commit", event)
    if at(commit, "collection") != _POSTS:
        raise NotAPostError("Events other than posts (likes, reposts, follows)")
    did = required("author", event.get("did"))
    uri = f"at://{did}/{_POSTS}/{required('id', commit.get('rkey'))}"
    if commit.get("operation") == "delete":
        raise DeletionNoticeError(uri)
    received = event.get("time_us") or event.get("time")
    post = _post(uri, commit.get("record"), did, received)
    if commit.get("operation") == "update" and (edited := utc_time(received)):
        post.extra[EDITED_AT] = edited.isoformat()
    return [post]


VIEWS = Platform("Bluesky", _is_view, _read_view, _unwrap, "feed posts records thread post")
JETSTREAM = Platform("Bluesky Jetstream", _is_event, _read_event)
