"""The exports of chats, video sites, Meta, Weibo and listening services, as tables. JSON is flattened."""

from annotation.formats import limits
from annotation.formats.ids import STATUS_URL
from annotation.formats.platforms.tool import Cell, Tool, from_json, split
from annotation.formats.platforms.values import NotAPostError, at, listed, string, strings
from annotation.formats.record import Post
from annotation.text.entities import folded, unescape, urls

# DiscordChatExporter names the kinds that it knows, and the API numbers them all.
_DISCORD_POSTS = ("", "Default", "0", "20", "23")
_DISCORD_REPLIES = ("Reply", "19")
_BRANDWATCH_COUNTS = {
    "likes": "x_likes twitter_likes facebook_likes instagram_likes linkedin_likes reddit_score",
    "reposts": "x_reposts twitter_retweets facebook_shares linkedin_shares",
    "replies": "x_replies twitter_reply_count facebook_comments instagram_comments linkedin_comments "
    "reddit_comments",
}


def is_public_chat(kind: object) -> bool:
    return str(kind).startswith("public_")


def _telegram(post: Post, cell: Cell) -> None:
    is_whole_account = bool(cell("within.list"))
    if is_whole_account and not is_public_chat(cell("within.type")):
        raise NotAPostError("Messages of private chats in an account's export")
    if cell("type") != "message":
        raise NotAPostError("Notices of the chat (joins, pins, calls)")
    pieces = from_json(post.text) if post.text.startswith("[") else None
    if any(isinstance(piece, dict) and "type" in piece for piece in listed(pieces)):
        post.text = "".join(
            piece if type(piece) is str else string(at(piece, "text")) for piece in listed(pieces)
        )
        hidden = [string(at(piece, "href")) for piece in listed(pieces)]
        post.urls = tuple(strings([*urls(post.text), *hidden]))
    # Each chat numbers its messages from one.
    chat, other_chat = cell("within.id"), cell("reply_to_peer_id").lstrip("abcdefghijklmnopqrstuvwxyz")
    if post.reply_to and (is_whole_account or other_chat not in ("", chat)):
        post.reply_to = f"{other_chat or chat}/{post.reply_to}"
    if is_whole_account:
        post.id = f"{chat}/{post.id}"


def _discord(post: Post, cell: Cell) -> None:
    if cell("type") not in _DISCORD_REPLIES:
        if cell("type") not in _DISCORD_POSTS:
            raise NotAPostError("Notices of the chat (joins, pins, calls)")
        post.reply_to = ""
    post.mentions = folded(strings(from_json(cell("mentions")), "name", "username"))


def _youtube_downloader(post: Post, cell: Cell) -> None:
    post.reply_to = post.id.rpartition(".")[0]


def _tiktok_comment(post: Post, cell: Cell) -> None:
    parents = (cell("reply_to_reply_id"), cell("reply_id"))
    post.reply_to = next((parent for parent in parents if parent not in ("", "0")), "")


def _instagram(post: Post, cell: Cell) -> None:
    if post.text == cell("edge_media_to_caption.edges"):
        post.text = string(*(at(edge, "node", "text") for edge in listed(from_json(post.text))))
    if cell("product_type") == "ad":
        post.extra["promoted"] = "true"


def _weibo(post: Post, cell: Cell) -> None:
    post.hashtags = folded(split(cell("话题"), ","))
    post.mentions = folded(split(cell("艾特用户") or cell("@用户"), ","))


def _listened(post: Post, cell: Cell) -> None:
    """A service that follows many sites knows each mention by its address."""
    if STATUS_URL.fullmatch(cell("url")):
        post.text = unescape(post.text)
    if len(post.id) > limits.NAME_CHARACTERS:
        post.id = ""


def _brandwatch(post: Post, cell: Cell) -> None:
    _listened(post, cell)
    # Every row has the columns of every site, and zeros in those of the others.
    for count, names in _BRANDWATCH_COUNTS.items():
        if numbers := [value for value in map(cell, names.split()) if value]:
            post.extra[count] = next((number for number in numbers if number != "0"), "0")


def _nodexl(post: Post, cell: Cell) -> None:
    post.text = unescape(post.text)


LAYOUTS = (
    Tool(
        "Telegram",
        "id type date|date_unixtime text from_id|text_entities",
        {
            "id": "id",
            "text": "text",
            "created_at": "date_unixtime date",
            "author": "from from_id",
            "reply_to": "reply_to_message_id",
            "edited_at": "edited_unixtime edited",
        },
        _telegram,
        "text_entities date edited",
        zone=None,
    ),
    Tool(
        "Discord",
        "id content timestamp author.discriminator|author.isBot",
        {
            "text": "content",
            "author": "author.name author.username",
            "reply_to": "reference.messageId message_reference.message_id",
            "edited_at": "timestampEdited edited_timestamp",
        },
        _discord,
        "mentions author.roles author.avatarUrl",
    ),
    Tool(
        "youtube-comment-downloader",
        "cid text votes channel",
        {"id": "cid", "created_at": "time_parsed", "likes": "votes"},
        _youtube_downloader,
        unguessed="time",
        derives="reply_to",
    ),
    Tool(
        "YouTube Data Tools",
        "id authorName text isReplyTo",
        {"reply_to": "isReplyTo"},
        zone=None,
    ),
    Tool(
        "TikTok",
        "id desc createTime",
        {"id": "id", "text": "desc", "author": "author.uniqueId author", "language": "textLanguage"},
        keeps="author.nickname author.verified stats.playCount stats.collectCount music.title video.duration "
        "locationCreated isAd",
    ),
    Tool(
        "TikTok comments",
        "cid aweme_id text",
        {"id": "cid", "text": "text", "author": "user.unique_id user.uid"},
        _tiktok_comment,
        keeps="aweme_id user.nickname share_info.url",
        derives="reply_to",
    ),
    Tool("TikTok Research API", "video_description create_time", {"id": "id video_id"}, zone=None),
    Tool(
        "Threads",
        "code taken_at text_post_app_info.direct_reply_count|text_post_app_info.is_reply",
        {
            "id": "code",
            "text": "caption.text caption",
            "author": "user.username",
            "retweet_of": "text_post_app_info.share_info.reposted_post.code",
            "quote_of": "text_post_app_info.share_info.quoted_post.code",
            "reposts": "text_post_app_info.repost_count",
            "replies": "text_post_app_info.direct_reply_count",
        },
        keeps="pk user.is_verified is_paid_partnership text_post_app_info.quote_count "
        "text_post_app_info.reply_to_author.username text_post_app_info.link_preview_attachment.url",
    ),
    Tool(
        "Instagram",
        "code|shortcode pk|__typename caption.text|caption|edge_media_to_caption.edges",
        {
            "id": "code shortcode",
            "text": "caption.text caption edge_media_to_caption.edges",
            "created_at": "taken_at taken_at_timestamp caption.created_at",
            "author": "user.username owner.username user.pk owner.id",
            "likes": "like_count edge_media_preview_like.count",
            "replies": "comment_count edge_media_to_comment.count",
        },
        _instagram,
        keeps="pk user.full_name user.is_verified product_type play_count location.name "
        "accessibility_caption",
    ),
    Tool(
        "Meta Content Library",
        "id text creation_time mcl_url|post_owner.id|post_owner.username|owner.id|statistics.like_count",
        {
            "id": "id",
            "text": "text",
            "created_at": "creation_time",
            "author": "post_owner.username post_owner.name post_owner.id owner.username owner.name owner.id",
            "quote_of": "shared_post_id",
            "edited_at": "modified_time",
        },
        unguessed="category",
    ),
    Tool(
        "CrowdTangle",
        "facebook_id message url post_created|created",
        {
            "id": "url",
            "text": "message",
            "created_at": "post_created created",
            "author": "user_name page_name group_name",
        },
        zone=None,
    ),
    Tool(
        "CrowdTangle",
        "account followers_at_posting description url",
        {
            "id": "url",
            "text": "description",
            "created_at": "post_created created",
            "author": "user_name account",
        },
        zone=None,
    ),
    Tool(
        "Weibo",
        "微博正文|正文 转发数 点赞数",
        {"id": "id 微博id", "created_at": "完整日期 发布时间 日期"},
        _weibo,
        zone="Asia/Shanghai",
    ),
    Tool(
        "Brandwatch",
        "query_id|query_name|thread_entry_type date url full_text|snippet",
        {
            "id": "url resource_id",
            "text": "full_text snippet title",
            "created_at": "date",
            "reply_to": "x_reply_to twitter_reply_to",
            "retweet_of": "x_repost_of twitter_retweet_of",
        },
        _brandwatch,
        zone=None,
        unguessed="sentiment labels category",
    ),
    Tool(
        "Meltwater",
        "hit_sentence date",
        {
            "id": "url document_id",
            "text": "hit_sentence opening_text headline title",
            "created_at": "date",
            "author": "twitter_screen_name author_handle influencer author_name",
        },
        _listened,
        zone=None,
        unguessed="sentiment labels category",
    ),
    Tool(
        "NodeXL",
        "vertex_1 vertex_2 tweet",
        {
            "id": "imported_id twitter_page_for_tweet",
            "text": "tweet",
            "created_at": "tweet_date_utc relationship_date_utc",
            "author": "vertex_1",
        },
        _nodexl,
        "id color width style opacity visibility vertex_2 relationship",
        unguessed="id label",
        is_twitter=True,
    ),
)
