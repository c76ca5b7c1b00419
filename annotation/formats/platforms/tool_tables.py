"""The tables of collection tools: which columns are which, and what each tool does to a post."""

import re

from annotation.formats.ids import exact_id
from annotation.formats.names import name_key
from annotation.formats.platforms import reddit, twitter_v2
from annotation.formats.platforms.layouts import LAYOUTS
from annotation.formats.platforms.tool import Cell, Tool, from_json, split
from annotation.formats.platforms.values import at, string, strings, version_ids
from annotation.formats.record import ALIAS, POST_COLUMNS, Post
from annotation.formats.times import utc_time
from annotation.text.entities import folded, split_retweet, unescape


def _twarc_cell(cell: str) -> str:
    """Early versions wrote each text as a JSON string. Later ones only spell a line break `\\n`."""
    if (
        cell[:1] == '"' == cell[-1:]
        and cell.isascii()
        and "\\" in cell
        and type(text := from_json(cell)) is str
    ):
        return text
    return cell if cell.startswith(("[{", '["')) else cell.replace("\\n", "\n")


def _twarc(post: Post, cell: Cell) -> list[Post]:
    is_all_json = cell("type") or cell("referenced_tweets") or not cell("__twarc.version")
    if is_all_json and post.text[:1] == '"' and type(text := from_json(post.text)) is str:
        post.text = text
    post.text = unescape(post.text)
    lists = (from_json(cell(f"entities.{kind}")) for kind in ("mentions", "hashtags", "urls"))
    twitter_v2.set_entities(post, *lists)
    post.extra |= version_ids(from_json(cell("edit_history_tweet_ids")))
    referenced = twitter_v2.references(from_json(cell("referenced_tweets")))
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


def _academictwitter(post: Post, cell: Cell) -> list[Post]:
    post.text = unescape(post.text)
    kind, original_id, text = (
        cell("sourcetweet_type"),
        cell("sourcetweet_id"),
        unescape(cell("sourcetweet_text")),
    )
    field = {"retweeted": "retweet_of", "quoted": "quote_of", "replied_to": "reply_to"}.get(kind)
    if not (field and original_id and exact_id(original_id)):
        return []
    setattr(post, field, original_id)
    named = split_retweet(post.text) if post.retweet_of else None
    post.text = (post.retweet_of and text) or post.text
    return [_original(post, original_id, text, named[0] if named else "", "")] if text else []


def _fourcat(post: Post, cell: Cell) -> list[Post]:
    if post.id.startswith("at://"):
        # Bluesky rows link by web address, or by a word such as DELETED.
        post.extra[ALIAS] = cell("link") or post.id
        post.quote_of = post.quote_of if "/" in post.quote_of else ""
    else:
        post.text = unescape(post.text)
    post.mentions = folded(split(cell("mentions"), ","))
    post.hashtags = folded(split(cell("hashtags") or cell("tags"), ","))
    post.urls = tuple(split(cell("urls") or cell("links"), ", ?(?=http)"))
    if post.text.startswith("RT @"):
        post.quote_of = ""
    if not (post.quote_of and cell("quote_body")):
        return []
    return [_original(post, post.quote_of, unescape(cell("quote_body")), cell("quote_author"), "")]


def _tcat(post: Post, cell: Cell) -> None:
    post.mentions = folded(split(cell("mentions"), ";"))
    post.hashtags = folded(split(cell("hashtags"), ";"))
    post.urls = tuple(split(cell("urls_expanded") or cell("urls"), "; "))


def _snscrape(post: Post, cell: Cell) -> None:
    post.text = unescape(post.text)
    # pandas writes nested objects as Python would print them.
    if handle := re.search(r"'username': '(\w+)'|^https://twitter\.com/(\w+)$", cell("user")):
        post.author = handle[1] or handle[2]


def _reddit(post: Post, cell: Cell) -> None:
    is_comment = not cell("title")
    if not is_comment and post.text in ("", cell("title")):
        post.text = reddit.submission_text(cell("title"), cell("selftext"))
    else:
        post.text = reddit.plain_text(post.text)
    if post.id and exact_id(post.id):
        post.id = reddit.full_name(post.id, is_comment)
    if score := cell("score"):
        post.extra["likes"] = score


def _export(post: Post, cell: Cell) -> None:
    def items(name: str) -> list[str]:
        value = cell(name)
        return strings(from_json(value)) if value.startswith("[") else value.split()

    post.mentions, post.hashtags, post.urls = (
        folded(items("mentions")),
        folded(items("hashtags")),
        tuple(items("urls")),
    )
    post.time_is_from_id = cell("time_is_from_id").lower() == "true"


_LISTS = "mentions hashtags urls"
EXPORT = Tool(
    "Topicsite export",
    " ".join(POST_COLUMNS[:-1]),
    {field: field for field in POST_COLUMNS[:9]},
    _export,
    f"{_LISTS} time_is_from_id",
    zone=None,
)
TOOLS = (
    EXPORT,
    Tool(
        "twarc-csv",
        "author.username conversation_id text",
        {
            "reply_to": "referenced_tweets.replied_to.id",
            "retweet_of": "referenced_tweets.retweeted.id",
            "quote_of": "referenced_tweets.quoted.id",
            "author": "author.username",
        },
        _twarc,
        "referenced_tweets entities.mentions entities.hashtags entities.urls",
        _twarc_cell,
        derives="reply_to retweet_of quote_of",
        is_twitter=True,
    ),
    Tool(
        "rtweet",
        "status_id screen_name text",
        {"id": "status_id", "author": "screen_name"},
        _rtweet,
        "hashtags",
        _rtweet_cell,
        is_twitter=True,
    ),
    Tool(
        "academictwitteR",
        "tweet_id text sourcetweet_type sourcetweet_id",
        {"author": "user_username author_id"},
        _academictwitter,
        "sourcetweet_text",
        _rtweet_cell,
        derives="retweet_of quote_of",
        is_twitter=True,
    ),
    Tool(
        "4CAT",
        "id thread_id body author",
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
        "from_user_name text time",
        {"author": "from_user_name", "created_at": "time"},
        _tcat,
        _LISTS,
        is_twitter=True,
    ),
    Tool("snscrape", "renderedContent date user", {"created_at": "date"}, _snscrape, is_twitter=True),
    Tool("Reddit", "body parent_id link_id id", {"id": "id", "text": "body"}, _reddit),
    Tool("Reddit", "title selftext id", {"id": "id", "text": "title"}, _reddit, "selftext"),
    *LAYOUTS,
)


def find_tool(columns: list[str]) -> Tool | None:
    # Apify flattens with slashes, and its `author/userName` is not twarc's `author.username`.
    keys = {name_key(name) for name in columns if "/" not in name}
    return next((tool for tool in TOOLS if tool.fits(keys)), None)
