"""Which column of a table holds which part of a post."""

from collections.abc import Sequence

from annotation.formats.options import FIELDS
from annotation.formats.tables.layout import find_column, name_key
from annotation.formats.times import read_time
from topicsite.errors import InputError

# Best name first. Case, spaces and punctuation do not count.
_NAMES = {
    "id": "id_str tweet_id status_id post_id id message_id comment_id text_id doc_id document_id uri",
    "text": "extended_tweet.full_text full_text text tweet_text raw_content content body tweet post_text "
    "tweet_content original_tweet sentiment_text message message_text comment_text comment_body comment post "
    "tweets caption sentence document review review_text texto texte testo tekst",
    "created_at": "created_at created_at.$date created_utc tweet_created_at tweet_created "
    "datetime date_time timestamp "
    "published_at posted_at post_date tweet_date date_created creation_date create_time created published "
    "date tweet_at fecha datum tweet_time time unix_timestamp",
    "time_of_day": "time_of_day time tweet_time hora uhrzeit heure",
    "author": "author screen_name user_screen_name author.username author_handle username user_username "
    "handle from_user from_user_name user author_name account autor auteur usuario name author_id user_id",
    "reply_to": "reply_to reply_to_id in_reply_to_status_id_str in_reply_to_status_id in_reply_to_tweet_id "
    "reply_to_status_id reply_to_tweet_id in_reply_to_id in_reply_to to_tweet_id reply_to_sid parent_id",
    "retweet_of": "retweet_of retweeted_status.id_str retweeted_status_id retweet_status_id "
    "retweeted_tweet_id retweet_tweet_id retweeted_id retweet_id repost_of",
    "quote_of": "quote_of quoted_status_id_str quoted_status_id quoted_tweet_id quote_tweet_id quoted_id",
    "label": "label gold_label gold labels topic class category target sentiment",
    "language": "language lang tweet_language language_code",
}
_ALIASES = {field: names.split() for field, names in _NAMES.items()}
KNOWN_NAMES = frozenset(name_key(name) for names in _ALIASES.values() for name in names)


def guess_mapping(columns: list[str], sample: Sequence[list[str]], has_header: bool) -> dict[str, str]:
    """Each field's column, or the empty string: by name where the values agree, else by the values."""
    values = {name: [row[n] for row in sample if row[n].strip()] for n, name in enumerate(columns)}
    mapping = dict.fromkeys(FIELDS, "")
    for field, aliases in _ALIASES.items():
        by_key = {name_key(name): name for name in reversed(columns) if name not in mapping.values()}
        named = [name for alias in aliases if (name := by_key.get(name_key(alias)))]
        fitting = [
            name
            for name in named
            if name == field in ("id", "text", "created_at") or _fits(field, values[name])
        ]
        mapping[field] = next((name for name in fitting if values[name]), fitting[0] if fitting else "")
    if any(":" in value for value in values.get(mapping["created_at"], ())):
        mapping["time_of_day"] = ""
    if not mapping["text"]:
        prose = [name for name in columns if name not in mapping.values() and _is_prose(values[name])]
        if len(columns) == 1 or (len(prose) == 1 and not has_header):
            mapping["text"] = (prose or [name for name in columns if name not in mapping.values()] or [""])[0]
    if not has_header:
        tweet_ids = [name for name in columns if values[name] and all(map(_is_long_number, values[name]))]
        mapping["id"] = tweet_ids[0] if len(tweet_ids) == 1 else ""
        times = [name for name in columns if values[name] and all(map(_is_written_time, values[name]))]
        mapping["created_at"] = times[0] if len(times) == 1 else ""
    return mapping


def with_choices(
    file: str, guessed: dict[str, str], chosen: dict[str, str], columns: list[str]
) -> dict[str, str]:
    """The guess, overridden by what the user chose."""
    mapping = {}
    for field, name in chosen.items():
        if field not in FIELDS:
            raise InputError(f"“{field}” is not a field of a post. Choose from {', '.join(FIELDS)}.")
        index = find_column(columns, [name])
        if name and index is None:
            raise InputError(f"{file} has no column “{name}”. Its columns: {listed(columns)}.")
        mapping[field] = "" if index is None else columns[index]
    return {field: "" if name in mapping.values() else name for field, name in guessed.items()} | mapping


def other_text_columns(columns: list[str], mapping: dict[str, str]) -> list[str]:
    """Columns that hold the text where the chosen one is empty, as `text` does beside `full_text`."""
    if not name_key(mapping["text"]).endswith("fulltext"):
        return []
    return [name for name in columns if name != mapping["text"] and name_key(name) in ("fulltext", "text")]


def unused_time_column(columns: list[str], mapping: dict[str, str]) -> str:
    """A column that is named like a time, where none was found to hold times."""
    index = None if mapping["created_at"] else find_column(columns, _ALIASES["created_at"])
    return "" if index is None or columns[index] in mapping.values() else columns[index]


def listed(columns: list[str]) -> str:
    return ", ".join(name[:40] for name in columns[:30]) + (", …" if len(columns) > 30 else "")


def _fits(field: str, values: list[str]) -> bool:
    if not values:
        return field != "time_of_day"
    if field == "created_at":
        return any(read_time(value.strip()) for value in values[:50])
    if field == "time_of_day":
        return any(":" in value and not read_time(value.strip()) for value in values[:50])
    if field == "text":
        return not all(value.strip().isdigit() for value in values)
    return not values[0].startswith(("{'", '{"', "[{", "[]"))


def _is_prose(values: list[str]) -> bool:
    worded = [value for value in values if value.count(" ") >= 2 and not read_time(value)]
    return len(worded) * 2 > len(values)


def _is_long_number(value: str) -> bool:
    return value.isdigit() and len(value) >= 15


def _is_written_time(value: str) -> bool:
    return ":" in value and read_time(value.strip()) is not None
