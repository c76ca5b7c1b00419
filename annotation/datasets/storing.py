"""Posts as rows of their table."""

from collections.abc import Mapping
from datetime import UTC, datetime
from typing import Any

import orjson
from django.db.models import QuerySet

from annotation.datasets.models import Post
from annotation.formats import record
from topicsite.bulk import Row

COLUMNS = (
    "dataset_id", "version", "source_id", "created_at", "time_is_from_id", "author", "text", "reply_to",
    "retweet_of", "quote_of", "label", "language", "mentions", "hashtags", "urls", "extra", "is_context",
)  # fmt: skip
_LISTS = ("mentions", "hashtags", "urls")
_AS_THEY_ARE = [name for name in COLUMNS[3:] if name not in (*_LISTS, "extra")]


def as_row(dataset_id: int, version: int, post: record.Post) -> Row:
    return (
        dataset_id,
        version,
        post.id,
        utc(post.created_at) if post.created_at else None,
        post.time_is_from_id,
        post.author,
        post.text,
        post.reply_to,
        post.retweet_of,
        post.quote_of,
        post.label,
        post.language,
        "\n".join(post.mentions),
        "\n".join(post.hashtags),
        "\n".join(post.urls),
        orjson.dumps(post.extra).decode() if post.extra else "",
        post.is_context,
    )


def as_records(posts: QuerySet[Post]) -> list[tuple[int, record.Post]]:
    """Stored posts as a reader gives them, each with its key."""
    return [(row["id"], as_record(row)) for row in posts.values()]


def as_record(row: Mapping[str, Any]) -> record.Post:
    lists: dict[str, Any] = {name: tuple(filter(None, row[name].split("\n"))) for name in _LISTS}
    return record.Post(
        id=row["source_id"],
        extra=orjson.loads(row["extra"] or "{}"),
        **lists,
        **{name: row[name] for name in _AS_THEY_ARE},
    )


def as_fields(post: record.Post) -> dict[str, Any]:
    """The reverse of `as_record`."""
    return dict(zip(COLUMNS[2:], as_row(0, 0, post)[2:], strict=True)) | {"created_at": post.created_at}


def utc(time: datetime) -> str:
    """The spelling that Django stores in SQLite; PostgreSQL reads it in the connection's zone, UTC."""
    return (time if time.tzinfo is UTC else time.astimezone(UTC)).isoformat(" ")[:-6]
