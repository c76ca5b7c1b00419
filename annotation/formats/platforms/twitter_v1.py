"""Twitter API v1.1, whose shape X's archive and web pages also use."""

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
    required,
    string,
    strings,
    version_ids,
    with_originals,
)
from annotation.formats.record import Post
from annotation.formats.times import utc_time
from annotation.text.entities import folded, unescape

_NOTICES = {"delete", "limit", "scrub_geo", "disconnect", "status_withheld", "user_withheld", "warning"}


def tweet_post(tweet: Json) -> Post:
    """The tweet alone, without what it embeds."""
    long_form = at(tweet, "extended_tweet")
    post = Post(
        id=required("id", tweet.get("id_str"), tweet.get("id")),
        text=unescape(
            required("text", at(long_form, "full_text"), tweet.get("full_text"), tweet.get("text"))
        ),
        created_at=utc_time(tweet.get("created_at") or tweet.get("timestamp_ms")),
        author=string(at(tweet, "user", "screen_name")),
        reply_to=_id(tweet, "in_reply_to_status_id"),
        retweet_of=_id(tweet.get("retweeted_status"), "id") or _id(tweet, "retweeted_status_id"),
        quote_of=_id(tweet, "quoted_status_id"),
        language=string(tweet.get("lang")),
        extra=extras(
            likes=tweet.get("favorite_count"),
            reposts=tweet.get("retweet_count"),
            replies=tweet.get("reply_count"),
        ),
    )
    post.extra |= version_ids(
        at(tweet, "edit_history", "edit_tweet_ids"),
        at(tweet, "edit_info", "initial", "editTweetIds"),
        at(tweet, "edit_info", "edit", "editControlInitial", "editTweetIds"),
    )
    set_entities(post, at(long_form, "entities") or tweet.get("entities"))
    return post


def set_entities(post: Post, entities: Any) -> None:
    post.mentions = folded(strings(at(entities, "user_mentions"), "screen_name"))
    post.hashtags = folded(strings(at(entities, "hashtags"), "text"))
    post.urls = tuple(strings(at(entities, "urls"), "expanded_url", "url"))


def _id(record: Any, key: str) -> str:
    return string(at(record, f"{key}_str"), at(record, key))


def _is_notice(record: Json) -> bool:
    return len(record) == 1 and any(isinstance(record.get(key), dict) for key in _NOTICES)


def _recognises(record: Json) -> bool:
    has_user = at(record, "user", "screen_name") or at(record, "user", "id_str")
    is_tweet = "id_str" in record or ("id" in record and "in_reply_to_status_id" in record)
    return bool(is_tweet and (has_user or at(record, "entities", "user_mentions") is not None)) or _is_notice(
        record
    )


def _read(tweet: Json, account: Account) -> list[Post]:
    if _is_notice(tweet):
        if deleted := _id(at(tweet, "delete", "status"), "id"):
            raise DeletionNoticeError(deleted)
        raise NotAPostError("Other stream notices, such as rate limits")
    retweeted, quoted = (embedded(_read, tweet.get(key)) for key in ("retweeted_status", "quoted_status"))
    return with_originals(tweet_post(tweet), retweeted, quoted)


def _unwrap(record: Json) -> list[Any] | None:
    return record["statuses"] if isinstance(record.get("statuses"), list) else None


PLATFORM = Platform("Twitter API v1.1", _recognises, _read, _unwrap, "statuses", is_twitter=True)
