"""What every reader yields."""

from dataclasses import dataclass, field
from datetime import datetime

POST_COLUMNS = (
    *("id", "created_at", "author", "text", "reply_to", "retweet_of", "label"),
    *("quote_of", "language", "mentions", "hashtags", "urls", "time_is_from_id"),
)
"""The fields that an export has, in its order."""

# Keys of `Post.extra` that mean the same for every platform, as `likes`, `reposts` and `replies` do.
ALIAS = "other_id"
"""A second id by which replies name the post, such as its number on one server."""
EDITED_AT = "edited_at"
"""When the text was last changed, where an edit keeps the post's id."""
VERSION_IDS = "version_ids"
"""The id of each version, oldest first and with spaces between, where an edit makes a new id."""


@dataclass(slots=True)
class Post:
    """One post. An absent value is the empty string, and ids are exact strings.

    `mentions` and `hashtags` are case-folded and carry no `@` or `#`. `language` is an ISO 639-1 code.
    """

    id: str
    text: str
    created_at: datetime | None = None
    author: str = ""
    reply_to: str = ""
    retweet_of: str = ""
    quote_of: str = ""
    label: str = ""
    language: str = ""
    mentions: tuple[str, ...] = ()
    hashtags: tuple[str, ...] = ()
    urls: tuple[str, ...] = ()
    extra: dict[str, str] = field(default_factory=dict)
    time_is_from_id: bool = False
    is_context: bool = False
    """An original that came embedded in a retweet or quote: shown beside it, never counted as a post."""
    position: str = ""
    """The post's row number, from 1, where its file has no id column."""

    @property
    def output_id(self) -> str:
        """The id by which a user joins a command's output to their own file."""
        return self.position or self.id


@dataclass(slots=True)
class Rejected:
    """A record that could not be read, and why."""

    file: str
    line: int
    cause: str
    raw: str
