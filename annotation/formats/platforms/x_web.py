"""The objects behind X's web pages, as Zeeschuimer captures them and 4CAT stores them."""

from typing import Any

from annotation.formats.platforms.twitter_v1 import set_entities, tweet_post
from annotation.formats.platforms.values import (
    Account,
    Json,
    NotAPostError,
    Platform,
    at,
    embedded,
    string,
    version_ids,
    with_originals,
)
from annotation.formats.record import Post
from annotation.text.entities import unescape

_SITES = ("twitter.com", "x.com")


def _recognises(record: Json) -> bool:
    is_envelope = record.get("source_platform") in _SITES and isinstance(record.get("data"), dict)
    return is_envelope or isinstance(_bare(record).get("legacy"), dict)


def _bare(result: Any) -> Any:
    return result["tweet"] if isinstance(at(result, "tweet"), dict) else result


def _read(record: Json, account: Account) -> list[Post]:
    if "source_platform" in record and isinstance(record.get("data"), dict):
        if record["source_platform"] not in _SITES:
            raise NotAPostError("Zeeschuimer items from a platform other than X")
        record = record["data"]
    tweet = _bare(record)
    if tweet.get("__typename") in ("TweetTombstone", "TweetUnavailable"):
        raise NotAPostError("Posts that X no longer shows")
    legacy = tweet["legacy"] if isinstance(tweet.get("legacy"), dict) else tweet
    # `id` has been through JavaScript's numbers, and may be rounded.
    post = tweet_post({**legacy, "id_str": string(tweet.get("rest_id"), legacy.get("id_str")), "id": None})
    user = at(tweet, "core", "user_results", "result")
    post.author = string(
        at(user, "core", "screen_name"),
        at(user, "legacy", "screen_name"),
        at(tweet, "user", "screen_name"),
        legacy.get("user_id_str"),
    )
    edits = tweet.get("edit_control")
    post.extra |= version_ids(
        at(edits, "edit_tweet_ids"), at(edits, "edit_control_initial", "edit_tweet_ids")
    )
    note = at(tweet, "note_tweet", "note_tweet_results", "result")
    if whole := string(at(note, "text")):
        replied_to = post.mentions if post.reply_to else ()
        post.text = unescape(whole)
        set_entities(post, note.get("entity_set"))
        post.mentions = tuple(dict.fromkeys(replied_to + post.mentions))
    if record.get("promoted"):
        post.extra["promoted"] = "true"
    retweeted = _bare(at(legacy, "retweeted_status_result", "result"))
    post.retweet_of = string(at(retweeted, "rest_id"), post.retweet_of)
    quoted = at(tweet, "quoted_status_result", "result")
    return with_originals(post, embedded(_read, retweeted), embedded(_read, quoted))


PLATFORM = Platform("X web objects (Zeeschuimer, 4CAT)", _recognises, _read, is_twitter=True)
