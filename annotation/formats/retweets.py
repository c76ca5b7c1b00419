"""Finds the original of an `RT @name:` that carries no id."""

import re
from bisect import bisect_right
from collections.abc import Hashable, Iterable
from datetime import UTC, datetime
from functools import cache
from operator import itemgetter
from typing import TypeVar

from annotation.text.entities import URL, split_retweet, unescape

Key = TypeVar("Key", bound=Hashable)

_CUT = re.compile(r"\s*(?:\bh(?:tt?(?:ps?(?::/?/?)?)?)?|&\w{0,3})?\s*(?:…|\.\.\.)$")
_ADDRESSEES = re.compile(r"(?:@\w+ )+")
_INDEXED = 16
_LATEST = datetime.max.replace(tzinfo=UTC)
_EARLIEST = datetime.min.replace(tzinfo=UTC)


def comparable(text: str) -> str:
    """What copies of a text share: no links, which are shortened anew, no addressees, no mark of a cut."""
    words = " ".join(URL.sub("", unescape(text)).split())
    if words.endswith(("…", "...")):
        words = words[:-20] + _CUT.sub("", words[-20:])
    addressees = _ADDRESSEES.match(words)
    return words[addressees.end() :] if addressees else words


def is_cut(text: str) -> bool:
    return any(each.rstrip().endswith(("…", "...")) for each in (text, URL.sub("", text)))


def match_retweets(
    retweets: Iterable[tuple[Key, str, str, datetime | None]],
    candidates: Iterable[tuple[Key, str, str, datetime | None]],
) -> dict[Key, Key]:
    """Map each retweet's key to its original's. Items are (key, author, text, time).

    The original is by the named author, is not later, and has the same text, or begins with it where
    the retweet is cut. Of several with one text the latest counts. If different texts fit, none does.
    """
    wanted: dict[str, dict[str, list[tuple[Key, datetime | None]]]] = {}
    for key, _, text, sent in retweets:
        if parts := split_retweet(text):
            wanted.setdefault(parts[0], {}).setdefault(parts[1], []).append((key, sent))
    if not wanted:
        return {}
    starts = cache(lambda name: {_words(text)[:_INDEXED] for text in wanted[name]})
    found: dict[tuple[str, str], dict[str, list[tuple[datetime, str, Key]]]] = {}
    for key, author, text, sent in candidates:
        name = author.casefold().lstrip("@")
        if name in wanted and (start := (words := _words(text))[:_INDEXED]) in starts(name):
            found.setdefault((name, start), {}).setdefault(words, []).append(
                (sent or _EARLIEST, str(key), key)
            )
    for by_words in found.values():
        for postings in by_words.values():
            postings.sort(key=itemgetter(0, 1))
    matches = {}
    for name in dict.fromkeys(name for name, _ in found):
        for text, copies in wanted[name].items():
            words = _words(text)
            by_words = found.get((name, words[:_INDEXED]), {})
            fitting = _fitting(by_words, words, bool(by_words) and is_cut(text))
            for key, sent in copies if fitting else ():
                latest = [
                    postings[before - 1][2]
                    for postings in fitting
                    if (before := bisect_right(postings, sent or _LATEST, key=itemgetter(0)))
                ]
                if len(latest) == 1:
                    matches[key] = latest[0]
    return matches


def _fitting(by_words: dict[str, list], words: str, cut: bool) -> list[list]:
    if cut:
        return [postings for whole, postings in by_words.items() if whole.startswith(words)]
    return [by_words[words]] if words in by_words else []


def _words(text: str) -> str:
    """A post that is only a link, or only names, is known by those."""
    return comparable(text) or text.strip()
