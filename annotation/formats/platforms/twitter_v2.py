"""Twitter API v2: response pages, streams, and the flattened tweets of twarc and 4CAT."""

import re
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
    version_ids,
    with_originals,
)
from annotation.formats.record import Post
from annotation.formats.times import utc_time
from annotation.text.entities import folded, unescape

_MEDIA = re.compile(r"pic\.(twitter|x)\.com/\w+|https://(twitter|x)\.com/\w+/status/\d+/(photo|video)/\d")


def set_entities(post: Post, mentions: Any, hashtags: Any, links: Any) -> None:
    """From lists of v2 objects, or of the strings that twarc-csv makes of them."""
    post.mentions = folded(strings(mentions, "username"))
    post.hashtags = folded(strings(hashtags, "tag"))
    post.urls = tuple(url for url in strings(links, "expanded_url", "url") if not _MEDIA.fullmatch(url))


def references(items: Any) -> dict[str, Json]:
    return {
        string(item.get("type")).replace("reposted", "retweeted"): item
        for item in listed(items)
        if isinstance(item, dict)
    }


def with_includes(tweet: Any, account: Account) -> Any:
    """A tweet that was saved apart from its page's authors and originals, with these in place."""
    return _flattened(tweet, account.includes, 2) if account.includes else tweet


def indexed(includes: Any) -> Json:
    """A page's users and tweets, by id."""
    found = {"users": at(includes, "users"), "tweets": _either(includes, "tweets")}
    return {kind: {string(at(item, "id")): item for item in listed(items)} for kind, items in found.items()}


def _either(record: Any, key: str) -> Any:
    """Since 2026 the API also says `post` wherever it said `tweet`."""
    found = at(record, key)
    return at(record, key.replace("tweet", "post")) if found is None else found


def _recognises(record: Json) -> bool:
    if "text" not in record and (isinstance(record.get("errors"), list) or _deleted_id(record)):
        return True
    return "text" in record and (
        any(isinstance(_either(record, key), list) for key in ("edit_history_tweet_ids", "referenced_tweets"))
        or any(isinstance(record.get(key), dict) for key in ("public_metrics", "__twarc", "author_user"))
        or (
            "author_id" in record and any(isinstance(record.get(key), dict) for key in ("author", "entities"))
        )
    )


def _deleted_id(record: Json) -> str:
    """From an event of the compliance stream, or a result of a batch compliance job."""
    if record.get("action") == "delete" and "redacted_at" in record:
        return string(record.get("id"))
    return string(at(_either(record.get("delete"), "tweet"), "id")) if "delete" in record else ""


def _read(tweet: Json, account: Account) -> list[Post]:
    if deleted := _deleted_id(tweet):
        raise DeletionNoticeError(deleted)
    if "errors" in tweet and "id" not in tweet:
        raise NotAPostError("Error messages of the API")
    if "username" in tweet and "text" not in tweet:
        raise NotAPostError("User profiles")
    referenced = references(_either(tweet, "referenced_tweets"))
    note = _either(tweet, "note_tweet")
    post = Post(
        id=required("id", tweet.get("id")),
        text=unescape(required("text", at(note, "text"), tweet.get("text"))),
        created_at=utc_time(tweet.get("created_at")),
        author=string(
            at(tweet, "author", "username"), at(tweet, "author_user", "username"), tweet.get("author_id")
        ),
        reply_to=string(at(referenced, "replied_to", "id")),
        retweet_of=string(at(referenced, "retweeted", "id")),
        quote_of=string(at(referenced, "quoted", "id")),
        language=string(tweet.get("lang")),
        extra=extras(
            likes=at(tweet, "public_metrics", "like_count"),
            reposts=_either(tweet.get("public_metrics"), "retweet_count"),
            replies=at(tweet, "public_metrics", "reply_count"),
        ),
    )
    post.extra |= version_ids(_either(tweet, "edit_history_tweet_ids"))
    entities = at(note, "entities") or tweet.get("entities")
    set_entities(post, *(at(entities, kind) for kind in ("mentions", "hashtags", "urls")))
    retweeted, quoted, parent = (
        embedded(_read, referenced.get(kind)) for kind in ("retweeted", "quoted", "replied_to")
    )
    return with_originals(post, retweeted, quoted) + parent


def _unwrap(page: Json) -> list[Any] | None:
    """A page's tweets, each with its author and originals put in place, as twarc flattens them."""
    data = page.get("data")
    items = [data] if isinstance(data, dict) else listed(data)
    is_page = (
        any(isinstance(at(page, "includes", kind), list) for kind in ("users", "tweets", "posts", "media"))
        or any(at(page, "meta", key) is not None for key in ("result_count", "newest_id"))
        or "matching_rules" in page
        or "__twarc" in page
        or any(isinstance(item, dict) and _recognises(item) for item in items[:1])
    )
    if not is_page or "text" in page or (not items and "errors" in page):
        return None
    includes = indexed(page.get("includes"))
    return [_flattened(item, includes, 2) for item in items]


def _flattened(tweet: Any, includes: Json, depth: int) -> Any:
    if not isinstance(tweet, dict):
        return tweet
    referenced = [
        {**reference, **_flattened(original, includes, depth - 1)}
        if depth and isinstance(original := includes["tweets"].get(string(reference.get("id"))), dict)
        else reference
        for reference in references(_either(tweet, "referenced_tweets")).values()
    ]
    author = includes["users"].get(string(tweet.get("author_id")))
    return {"author": author, **tweet, "referenced_tweets": referenced}


PLATFORM = Platform(
    "Twitter API v2",
    _recognises,
    _read,
    _unwrap,
    "data includes meta matching_rules __twarc",
    is_twitter=True,
)
