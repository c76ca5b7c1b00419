"""What the platforms' readers share: forgiving access to JSON, and the ways a record can fail."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any

from annotation.formats.nesting import Json, at
from annotation.formats.record import VERSION_IDS, Post
from annotation.formats.tables.records import cell_text


class NotAPostError(Exception):
    """A sound record that is left out. The message names its kind, in the plural."""


class DeletionNoticeError(NotAPostError):
    def __init__(self, post_id: str) -> None:
        super().__init__("Deletion notices")
        self.post_id = post_id


class DamagedRecordError(Exception):
    """The message says what the record lacks."""


@dataclass
class Account:
    """What an archive's other files say about its posts."""

    name: str = ""
    long_posts: dict[Any, list[Json]] = field(default_factory=dict)
    """By the time at which they were sent."""
    includes: Json = field(default_factory=dict)
    """The authors and originals that academictwitteR saves apart from a page's tweets."""


@dataclass(frozen=True)
class Platform:
    name: str
    recognises: Callable[[Json], bool]
    read: Callable[[Json, Account], list[Post]]
    """Gives the post, then any originals that it embeds."""
    unwrap: Callable[[Json], list[Any] | None] = lambda record: None
    """The items of a page or an envelope of this platform; None for any other record."""
    wrapper_keys: str = ""
    """Every page or envelope has one of these, so other records need no closer look."""
    is_twitter: bool = False


def string(*values: Any) -> str:
    """The first of these that is a non-empty string or a number."""
    for value in values:
        if type(value) is str:
            if value:
                return value
        elif type(value) in (int, float):
            return cell_text(value)
    return ""


def required(what: str, *values: Any) -> str:
    """Like `string`, but one must be there. Only a text may be empty."""
    found = string(*values)
    if not found and not (what == "text" and "" in values):
        raise DamagedRecordError(f"The record has no {what}.")
    return found


def listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else []


def strings(items: Any, *keys: str) -> list[str]:
    """From each item of a list: the first of these keys that it has, or the item itself if it is a string."""
    if not items:
        return []
    found = (
        item if type(item) is str else string(*(at(item, key) for key in keys)) for item in listed(items)
    )
    return list(dict.fromkeys(filter(None, found)))


def extras(**values: Any) -> dict[str, str]:
    return {name: text for name, value in values.items() if (text := string(value))}


def version_ids(*histories: Any) -> dict[str, str]:
    """The extra of an edited tweet, from whichever of these lists its record has."""
    ids = max(map(strings, histories), key=len)
    return {VERSION_IDS: " ".join(ids)} if len(ids) > 1 else {}


def embedded(read: Callable[[Json, Account], list[Post]], original: Any) -> list[Post]:
    """An original and those inside it, as context. One that is deleted or withheld gives nothing."""
    try:
        posts = read(original, Account()) if isinstance(original, dict) else []
    except (DamagedRecordError, NotAPostError):
        return []
    return [replace(post, is_context=True) for post in posts]


def with_originals(post: Post, retweeted: list[Post], quoted: list[Post]) -> list[Post]:
    """The post and its context. A retweet takes its original's content, but not the original's links."""
    if retweeted:
        original = retweeted[0]
        post.retweet_of, post.text = original.id, original.text
        post.mentions, post.hashtags, post.urls = original.mentions, original.hashtags, original.urls
        post.language = post.language or original.language
    if post.retweet_of:
        post.quote_of = ""
    elif quoted:
        post.quote_of = quoted[0].id
    return [post, *retweeted, *quoted]
