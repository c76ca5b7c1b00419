"""YouTube's Data API: comment threads and comments."""

from typing import Any

from annotation.formats.platforms.markup import Markup
from annotation.formats.platforms.values import Account, Json, Platform, at, extras, listed, required, string
from annotation.formats.record import EDITED_AT, Post
from annotation.formats.times import utc_time


def _is_comment(record: Any) -> bool:
    return any(at(record, "snippet", key) is not None for key in ("textOriginal", "textDisplay"))


def _is_thread(record: Any) -> bool:
    return _is_comment(at(record, "snippet", "topLevelComment"))


def _read(comment: Json, account: Account) -> list[Post]:
    snippet: Any = comment.get("snippet")
    shown = at(snippet, "textDisplay")
    post = Post(
        id=string(comment.get("id")),
        text=required(
            "text", at(snippet, "textOriginal"), Markup(shown).text if type(shown) is str else None
        ),
        created_at=utc_time(snippet.get("publishedAt")),
        author=string(snippet.get("authorDisplayName"), at(snippet, "authorChannelId", "value")).lstrip("@"),
        reply_to=string(snippet.get("parentId")),
        extra=extras(
            likes=snippet.get("likeCount"), replies=comment.get("replies"), video_id=snippet.get("videoId")
        ),
    )
    if snippet.get("updatedAt") != snippet.get("publishedAt"):
        post.extra |= extras(**{EDITED_AT: snippet.get("updatedAt")})
    return [post]


def _unwrap(record: Json) -> list[Any] | None:
    if _is_thread(record):
        first = {**record["snippet"]["topLevelComment"], "replies": record["snippet"].get("totalReplyCount")}
        return [first, *listed(at(record, "replies", "comments"))]
    items = listed(record.get("items"))
    if any(map(_is_thread, items)) or record.get("kind") == "youtube#commentThreadListResponse":
        return [comment for item in items for comment in (_is_thread(item) and _unwrap(item)) or [item]]
    return None


PLATFORM = Platform("YouTube Data API", _is_comment, _read, _unwrap, "snippet items kind")
