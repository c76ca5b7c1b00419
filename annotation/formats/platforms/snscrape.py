"""Tweets saved by snscrape, and by twscrape, which took over its shape."""

from annotation.formats.platforms.values import (
    Account,
    Json,
    NotAPostError,
    Platform,
    at,
    embedded,
    extras,
    required,
    string,
    strings,
    with_originals,
)
from annotation.formats.record import Post
from annotation.formats.times import utc_time
from annotation.text.entities import folded, unescape


def _recognises(record: Json) -> bool:
    has_text = "renderedContent" in record or "rawContent" in record
    return (has_text and isinstance(record.get("user"), dict)) or string(record.get("_type")).startswith(
        "snscrape.modules.twitter."
    )


def _read(tweet: Json, account: Account) -> list[Post]:
    if string(tweet.get("_type")).endswith(("TweetRef", "Tombstone", "User", "UserRef")):
        raise NotAPostError("Profiles, and posts that X no longer shows")
    post = Post(
        id=required("id", tweet.get("id_str"), tweet.get("id")),
        text=unescape(required("text", tweet.get("rawContent"), tweet.get("content"))),
        created_at=utc_time(tweet.get("date")),
        author=string(at(tweet, "user", "username"), tweet.get("username")),
        reply_to=string(tweet.get("inReplyToTweetIdStr"), tweet.get("inReplyToTweetId")),
        retweet_of=string(at(tweet, "retweetedTweet", "id")),
        quote_of=string(at(tweet, "quotedTweet", "id")),
        language=string(tweet.get("lang")),
        mentions=folded(strings(tweet.get("mentionedUsers"), "username")),
        hashtags=folded(strings(tweet.get("hashtags"))),
        urls=tuple(strings(tweet.get("links") or tweet.get("outlinks"), "url")),
        extra=extras(
            likes=tweet.get("likeCount"), reposts=tweet.get("retweetCount"), replies=tweet.get("replyCount")
        ),
    )
    return with_originals(
        post, *(embedded(_read, tweet.get(key)) for key in ("retweetedTweet", "quotedTweet"))
    )


PLATFORM = Platform("snscrape", _recognises, _read, is_twitter=True)
