"""What tools and people call the columns of a table of posts."""

import re
import unicodedata
from functools import lru_cache

# Best name first. Case, spaces and punctuation do not count.
_FIELDS = {
    "id": "id_str tweet_id status_id comment_id post_id id message_id text_id doc_id document_id uri",
    "text": "extended_tweet.full_text full_text text tweet_text raw_content content body tweet post_text "
    "tweet_content original_tweet sentiment_text message message_text comment_text comment_body comment post "
    "tweets caption sentence document review review_text text_original text_display video_description desc "
    "texto texte testo tekst текст 微博正文 正文 内容 评论内容 本文",
    "created_at": "created_at created_at.$date created_utc tweet_created_at tweet_created datetime date_time "
    "timestamp published_at posted_at post_date tweet_date date_created creation_date create_time "
    "creation_time created_time created published taken_at date tweet_at fecha datum дата 发布时间 日期 "
    "tweet_time time unix_timestamp",
    "time_of_day": "time_of_day time tweet_time hora uhrzeit heure",
    "author": "author screen_name user_screen_name author.username author_handle user_username username "
    "handle from_user from_user_name user author_name from.name autor auteur usuario автор 用户昵称",
    "reply_to": "reply_to reply_to_id in_reply_to_status_id_str in_reply_to_status_id in_reply_to_tweet_id "
    "reply_to_status_id reply_to_tweet_id in_reply_to_id in_reply_to to_tweet_id reply_to_sid "
    "reply_to_message_id reply_to_msg_id in_response_to_tweet_id parent_comment_id parent_id",
    "retweet_of": "retweet_of retweeted_status.id_str retweeted_status_id retweet_status_id "
    "retweeted_tweet_id retweet_tweet_id retweeted_id retweet_id repost_of",
    "quote_of": "quote_of quoted_status_id_str quoted_status_id quoted_tweet_id quote_tweet_id quoted_id",
    "label": "label gold_label gold labels topic class category target sentiment",
    "language": "language lang tweet_language language_code comment_language text_language",
}
_LESSER_AUTHORS = "account nickname from channel_title name unique_id author_id user_id"
_COUNTS = {
    "likes": "likes like_count likes_count num_likes likes_number nlikes favorite_count favourite_count "
    "favorites favourites digg_count attitudes_count 点赞数",
    "reposts": "reposts repost_count reposts_count retweet_count retweets_count retweets nretweets shares "
    "share_count shares_count num_shares reblogs_count forwards 转发数",
    "replies": "replies reply_count replies_count num_replies replies_number nreplies direct_reply_count "
    "total_reply_count reply_comment_total comments comment_count comments_count num_comments 评论数",
}

# Words that make a column with an unknown name worth looking at.
_HINTS = {
    "id": "id cid mid pk guid uuid",
    "text": "text body content comment message caption tweet",
    "created_at": "date time datetime timestamp created published posted sent unixtime utc ts",
    "author": "author user username commenter sender owner creator poster handle influencer",
    "reply_to": "parent reply replied",
    "retweet_of": "retweet retweeted repost reposted",
    "quote_of": "quote quoted",
}
# Words that show a column to be about something other than the post, or not to be this field of it.
_PEOPLE = "user author owner commenter sender creator account profile channel page from by uid "
_OTHER_POSTS = "parent root thread conversation retweet retweeted rt repost reposted quote quoted to "
_BESIDES = "within import query search mention mentions mentioned tagged media music place coder annotator "
_EXCLUDING = {
    "id": _PEOPLE + _OTHER_POSTS + _BESIDES + "group chat guild category topic label class session expanded",
    "text": _PEOPLE + _OTHER_POSTS + _BESIDES + "bio biography signature location type",
    "created_at": _PEOPLE + _OTHER_POSTS + _BESIDES + "updated update edited edit modified deleted last "
    "collected collection scraped scrape crawled crawl retrieved fetched downloaded indexed added export "
    "exported joined join birth labelled labeled annotated coded end expires",
    "author": _OTHER_POSTS + _BESIDES + "reply replied location description bio type lang language country "
    "city region verified gender agent flair count followers following friends avatar color role zone",
    "reply_to": _PEOPLE + _BESIDES + "count num number total root peer",
    "retweet_of": _PEOPLE + _BESIDES + "count num number total",
    "quote_of": _PEOPLE + _BESIDES + "count num number total",
    "counts": _PEOPLE + _OTHER_POSTS + _BESIDES + "status",
}


@lru_cache(maxsize=20_000)
def name_key(name: str) -> str:
    """What stays the same in `Created At`, `created_at` and `createdAt`."""
    return re.sub(r"[\W_]+", "", unicodedata.normalize("NFKC", name).casefold())


def name_words(name: str) -> list[str]:
    return re.findall(r"[^\W\d_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).casefold())


def _keys(names: str) -> list[str]:
    return [name_key(name) for name in names.split()]


NAMES = {field: _keys(names) for field, names in _FIELDS.items()}
LESSER_AUTHORS = _keys(_LESSER_AUTHORS)
COUNTS = {count: _keys(names) for count, names in _COUNTS.items()}
HINTS = {field: frozenset(words.split()) for field, words in _HINTS.items()}
EXCLUDING = {field: frozenset(words.split()) for field, words in _EXCLUDING.items()}
KNOWN_NAMES = frozenset(LESSER_AUTHORS).union(*NAMES.values())
