"""The tables of collection tools: which columns are which, and what each tool does to a post."""

import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import orjson

from annotation.formats.ids import exact_id
from annotation.formats.platforms import reddit, twitter_v2
from annotation.formats.platforms.values import ALIAS, at, string, strings
from annotation.formats.record import POST_COLUMNS, Post
from annotation.formats.tables.layout import find_column
from annotation.formats.times import utc_time
from annotation.text.entities import folded, split_retweet, unescape

Cell = Callable[[str], str]
"""Gives the row's value in the named column, or the empty string."""


@dataclass(frozen=True)
class Tool:
    name: str
    signature: tuple[str, ...]
    """Columns that, together, only this tool writes."""
    columns: dict[str, str]
    """Field -> its columns, best first, where the usual guess would go wrong."""
    refine: Callable[[Post, Cell], list[Post]]
    """Mends the post, and gives any originals that its row embeds."""
    absorbs: tuple[str, ...] = ()
    """Columns that `refine` uses up, and that are not kept beside the post."""
    decode: Callable[[str], str] | None = None
    """Applied to every cell first."""


def _from_json(cell: str) -> Any:
    with suppress(ValueError):
        return orjson.loads(cell.replace("\\u0000", "\\u0020"))
    return None


def _twarc_cell(cell: str) -> str:
    """Early versions wrote each text as a JSON string. Later ones only spell a line break `\\n`."""
    if (
        cell[:1] == '"' == cell[-1:]
        and cell.isascii()
        and "\\" in cell
        and type(text := _from_json(cell)) is str
    ):
        return text
    return cell if cell.startswith(("[{", '["')) else cell.replace("\\n", "\n")


def _twarc(post: Post, cell: Cell) -> list[Post]:
    is_all_json = cell("type") or cell("referenced_tweets") or not cell("__twarc.version")
    if is_all_json and post.text[:1] == '"' and type(text := _from_json(post.text)) is str:
        post.text = text
    post.text = unescape(post.text)
    lists = (_from_json(cell(f"entities.{kind}")) for kind in ("mentions", "hashtags", "urls"))
    twitter_v2.set_entities(post, *lists)
    referenced = twitter_v2.references(_from_json(cell("referenced_tweets")))
    post.reply_to = post.reply_to or string(at(referenced, "replied_to", "id"))
    post.retweet_of = post.retweet_of or string(at(referenced, "retweeted", "id"))
    post.quote_of = "" if post.retweet_of else post.quote_of or string(at(referenced, "quoted", "id"))
    if not post.retweet_of or split_retweet(post.text):
        return []
    return [_original(post, post.retweet_of, post.text, cell("retweeted_username"), "")]


def _original(post: Post, original_id: str, text: str, author: str, sent: str) -> Post:
    original = Post(original_id, text, utc_time(sent), author, is_context=True)
    if text == post.text:
        original.mentions, original.hashtags, original.urls = post.mentions, post.hashtags, post.urls
    return original


def _rtweet_cell(cell: str) -> str:
    if cell in ("NA", "xNA"):
        return ""
    if cell[:1] == "x" and cell[1:].isdigit() and len(cell) > 8:
        return cell[1:]
    # R on Windows spells what its code page lacks as <U+0001F600>.
    return (
        re.sub(r"<U\+(000[01][0-9A-F]{4}|(?!D[89A-F]|0000)[0-9A-F]{4})>", _character, cell)
        if "<U+" in cell
        else cell
    )


def _character(match: re.Match[str]) -> str:
    code = int(match[1], 16)
    return chr(code) if code and not 0xD800 <= code <= 0xDFFF else match[0]


def _r_list(cell: str) -> list[str]:
    items = re.findall(r'"([^"]*)"', cell) if cell.startswith("c(") else re.split(r"[\s|]+", cell)
    return [item for item in items if item not in ("", "NA")]


def _rtweet(post: Post, cell: Cell) -> list[Post]:
    post.text = unescape(cell("retweet_text") or post.text)
    post.mentions = folded(_r_list(cell("mentions_screen_name")))
    post.hashtags = folded(_r_list(cell("hashtags")))
    post.urls = tuple(url for url in _r_list(cell("urls_expanded_url")) if "://" in url)
    if post.retweet_of:
        # The row's entities are those of the cut `RT @name:` text, so the whole text is searched instead.
        post.quote_of, post.mentions, post.hashtags = "", (), ()
    return [
        _original(post, link, unescape(text), cell(f"{kind}_screen_name"), cell(f"{kind}_created_at"))
        for kind, link in (("retweet", post.retweet_of), ("quoted", post.quote_of))
        if link and (text := cell(f"{kind}_text"))
    ]


def _split(cell: str, separator: str) -> list[str]:
    return strings([item.strip() for item in re.split(separator, cell)])


def _fourcat(post: Post, cell: Cell) -> list[Post]:
    if post.id.startswith("at://"):
        # Bluesky rows link by web address, or by a word such as DELETED.
        post.extra[ALIAS] = cell("link") or post.id
        post.quote_of = post.quote_of if "/" in post.quote_of else ""
    else:
        post.text = unescape(post.text)
    post.mentions = folded(_split(cell("mentions"), ","))
    post.hashtags = folded(_split(cell("hashtags") or cell("tags"), ","))
    post.urls = tuple(_split(cell("urls") or cell("links"), ", ?(?=http)"))
    if post.text.startswith("RT @"):
        post.quote_of = ""
    if not (post.quote_of and cell("quote_body")):
        return []
    return [_original(post, post.quote_of, unescape(cell("quote_body")), cell("quote_author"), "")]


def _tcat(post: Post, cell: Cell) -> list[Post]:
    post.mentions = folded(_split(cell("mentions"), ";"))
    post.hashtags = folded(_split(cell("hashtags"), ";"))
    post.urls = tuple(_split(cell("urls_expanded") or cell("urls"), "; "))
    return []


def _snscrape(post: Post, cell: Cell) -> list[Post]:
    post.text = unescape(post.text)
    # pandas writes nested objects as Python would print them.
    if handle := re.search(r"'username': '(\w+)'|^https://twitter\.com/(\w+)$", cell("user")):
        post.author = handle[1] or handle[2]
    return []


def _reddit(post: Post, cell: Cell) -> list[Post]:
    post.text = unescape(post.text)
    if post.id and exact_id(post.id):
        post.id = reddit.full_name(post.id, is_comment=True)
    if post.author == "[deleted]":
        post.author = ""
    return []


def _export(post: Post, cell: Cell) -> list[Post]:
    def items(name: str) -> list[str]:
        value = cell(name)
        return strings(_from_json(value)) if value.startswith("[") else value.split()

    post.mentions, post.hashtags, post.urls = (
        folded(items("mentions")),
        folded(items("hashtags")),
        tuple(items("urls")),
    )
    post.time_is_from_id = cell("time_is_from_id").lower() == "true"
    return []


_LISTS = ("mentions", "hashtags", "urls")
EXPORT = Tool("Topicsite export", POST_COLUMNS[:-1], {}, _export, (*_LISTS, "time_is_from_id"))
TOOLS = (
    EXPORT,
    Tool(
        "twarc-csv",
        ("author.username", "conversation_id", "text"),
        {
            "reply_to": "referenced_tweets.replied_to.id",
            "retweet_of": "referenced_tweets.retweeted.id",
            "quote_of": "referenced_tweets.quoted.id",
            "author": "author.username",
        },
        _twarc,
        ("referenced_tweets", *(f"entities.{kind}" for kind in _LISTS)),
        _twarc_cell,
    ),
    Tool(
        "rtweet",
        ("status_id", "screen_name", "text"),
        {"id": "status_id", "author": "screen_name"},
        _rtweet,
        ("hashtags",),
        _rtweet_cell,
    ),
    Tool(
        "4CAT",
        ("id", "thread_id", "body", "author"),
        {
            "id": "id",
            "text": "body",
            "created_at": "unix_timestamp timestamp created_at",
            "reply_to": "replied_to_post reply_to parent",
            "quote_of": "quote_tweet_id quoted_post",
            "language": "language_guess languages language lang",
        },
        _fourcat,
        _LISTS,
    ),
    Tool(
        "DMI-TCAT",
        ("from_user_name", "text", "time"),
        {"author": "from_user_name", "created_at": "time"},
        _tcat,
        _LISTS,
    ),
    Tool("snscrape", ("renderedContent", "date", "user"), {"created_at": "date"}, _snscrape),
    Tool("Reddit", ("body", "parent_id", "link_id", "id"), {"id": "id", "text": "body"}, _reddit),
)


def find_tool(columns: list[str]) -> Tool | None:
    for tool in TOOLS:
        if all(find_column(columns, [name]) is not None for name in tool.signature):
            return tool
    return None
