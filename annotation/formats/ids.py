"""Ids: what a tweet's id says, which ids a spreadsheet has rounded, and ids for posts that have none."""

import re
import time
import unicodedata
from collections import Counter
from datetime import UTC, datetime, timedelta
from decimal import Decimal
from hashlib import blake2b
from operator import attrgetter

from annotation.formats.record import Post
from annotation.formats.report import Report

ID_FIELDS = ("id", "reply_to", "retweet_of", "quote_of")
MADE_ID = re.compile(r"^post-[0-9a-f]{20}(?:-[0-9]+)?$")
ROUNDED_IDS = "Ids that a spreadsheet has rounded, so the posts got new ones"
ROUNDED_LINKS = "Links to a rounded id, left out"

STATUS_URL = re.compile(
    r"https?://(?:\w+\.)?(?:twitter|x)\.com/(?:i/web|\w+)/status(?:es)?/(\d+)/?(?:\?.*)?", re.ASCII
)

_FIRST_SNOWFLAKE = datetime(2010, 11, 4, 1, 42, 54, 657000, tzinfo=UTC)
_FLOAT = re.compile(r"\d{1,30}(?:[.,]\d{1,30})?[eE]\+\d\d|\d{1,30}\.0+|\d[.,]\d{1,30}[eE]\d\d", re.ASCII)
_DRESSED = re.compile(
    r"""="\d+"|(?:['"]|ID:? ?)\d{15,}['"]?|[０-９]+"""
    r"|[1-9]\d{0,2}(?:(?:[,' \xa0\u202f]\d{3})+|(?:\.\d{3}){4,})"
)
SPREADSHEET_DIGITS = 15
_LONG_ID = 17


def time_of_tweet(post_id: str) -> datetime | None:
    """Since late 2010 a tweet's id begins with the millisecond at which it was sent."""
    if not (17 <= len(post_id) <= 19 and post_id.isascii() and post_id.isdigit()):
        return None
    moment = _FIRST_SNOWFLAKE + timedelta(milliseconds=int(post_id) >> 22)
    return moment.replace(microsecond=0) if moment.timestamp() < time.time() + 86400 else None


def plain_digits(value: str) -> str:
    """A numeric id without what spreadsheets and their users put around or between its digits."""
    if not _DRESSED.fullmatch(value):
        return value
    return "".join(str(int(letter)) for letter in value if letter.isdecimal())


def exact_id(value: str) -> str | None:
    """The id itself, with `12.0` as `12`. None where writing it as a float has lost digits."""
    if not _FLOAT.fullmatch(value):
        return value
    number = Decimal(value.replace(",", "."))
    # Spreadsheets shorten numbers from twelve digits up; R writes 1e+05 exactly.
    is_exact = number < (10**11 if "e" in value.lower() else 2**53) and number == int(number)
    return str(int(number)) if is_exact else None


def is_rounded(value: str) -> bool:
    """Whether it looks so. Only a whole column tells for sure, as `ZeroedIds` explains."""
    return exact_id(value) is None or ends_in_zeros(value)


def drop_rounded(post: Post, field: str, report: Report, place: str) -> None:
    """Move a rounded id to where it can neither merge two posts nor link them."""
    post.extra[f"rounded_{field}"] = getattr(post, field)
    report.tally(ROUNDED_IDS if field == "id" else ROUNDED_LINKS, f"{place}, “{getattr(post, field)}”")
    setattr(post, field, "")


class IdMaker:
    """Ids from content, for one file: the same in any row order, and distinct for identical rows."""

    def __init__(self) -> None:
        self.made: Counter[bytes] = Counter()

    def make(self, post: Post) -> str:
        sent = post.created_at.isoformat() if post.created_at else ""
        content = "\0".join((post.text, post.author, sent, post.extra.get("rounded_id", "")))
        digest = blake2b(unicodedata.normalize("NFC", content).encode(), digest_size=10).digest()
        copy = self.made[digest] = self.made.get(digest, 0) + 1
        return f"post-{digest.hex()}" + (f"-{copy}" if copy > 1 else "")


def ends_in_zeros(value: str) -> bool:
    return len(value) >= _LONG_ID and value.isdigit() and not value[SPREADSHEET_DIGITS:].strip("0")


class ZeroedIds:
    """Finds the ids of one file whose last digits a spreadsheet has turned into zeros.

    About one intact tweet id in a hundred ends so too. An id is taken for rounded only if different
    posts share it, or if nearly all of its column ends in zeros.
    """

    def __init__(self) -> None:
        self.contents: dict[str, int] = {}
        self.shared: set[str] = set()
        self.long_ids = dict.fromkeys(ID_FIELDS, 0)
        self.zeroed: dict[str, Counter[str]] = {field: Counter() for field in ID_FIELDS}

    def observe(self, posts: list[Post]) -> None:
        for field in ID_FIELDS:
            values = [
                value for value in filter(None, map(attrgetter(field), posts)) if len(value) >= _LONG_ID
            ]
            self.long_ids[field] += len(values)
            self.zeroed[field].update([v for v in values if v[-2:] == "00" and ends_in_zeros(v)])
        zeroed = self.zeroed["id"]
        for post in [post for post in posts if post.id in zeroed]:
            content = hash((post.text, post.author.casefold(), post.created_at))
            if self.contents.setdefault(post.id, content) != content:
                self.shared.add(post.id)

    def rounded(self) -> set[str]:
        columns = [
            field
            for field, values in self.zeroed.items()
            if len(values) > 1 and values.total() > 0.9 * self.long_ids[field]
        ]
        return self.shared.union(
            *(self.zeroed[field] for field in (ID_FIELDS if "id" in columns else columns))
        )
