"""The archive that X gives an account's owner."""

import re
from typing import Any

from annotation.formats.ids import STATUS_URL
from annotation.formats.platforms.twitter_v1 import tweet_post
from annotation.formats.platforms.values import Account, Json, Platform, at, string, strings
from annotation.formats.record import Post
from annotation.formats.retweets import comparable
from annotation.text.entities import folded, unescape

_FILE_KIND = re.compile(r"\s*window\.YTD\.(\w+)\.")


def file_kind(head: str) -> str:
    """`tweets`, `account`, `note_tweet`, `direct_messages` and so on; empty for a file from elsewhere."""
    match = _FILE_KIND.match(head)
    return {"tweet": "tweets"}.get(match[1], match[1]) if match else ""


def long_form(post: Post, account: Account) -> Json | None:
    """The note with a cut post's whole text. Notes have their own ids, and a thread's share a time."""
    start = comparable(post.text)
    notes = [
        note
        for note in account.long_posts.get(post.created_at, ())
        if start and comparable(string(at(note, "noteTweet", "core", "text"))).startswith(start)
    ]
    return notes[0] if notes else None


def _recognises(record: Json) -> bool:
    return len(record) == 1 and at(record, "tweet", "id_str") is not None


def _read(record: Json, account: Account) -> list[Post]:
    tweet: Any = record.get("tweet")
    post = tweet_post(tweet if isinstance(tweet, dict) else record)
    post.author = post.author or account.name
    if core := at(long_form(post, account), "noteTweet", "core"):
        post.text = unescape(string(core["text"]))
        post.mentions = folded([*post.mentions, *strings(core.get("mentions"), "screenName")])
        post.hashtags = folded([*post.hashtags, *strings(core.get("hashtags"), "text")])
        own_rest = f"/status/{post.id}"
        links = [*post.urls, *strings(core.get("urls"), "expandedUrl")]
        post.urls = tuple(dict.fromkeys(link for link in links if not link.endswith(own_rest)))
    quoted = [match[1] for url in post.urls if (match := STATUS_URL.fullmatch(url)) and match[1] != post.id]
    if quoted and not post.text.startswith("RT @"):
        post.quote_of = quoted[-1]
    return [post]


PLATFORM = Platform("X archive", _recognises, _read, is_twitter=True)
