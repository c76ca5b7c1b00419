"""Finds the original of an `RT @name:` that carries no id."""

import re
from collections.abc import Hashable, Iterable
from datetime import UTC, datetime
from typing import TypeVar

from annotation.text.entities import URL, split_retweet, unescape

Key = TypeVar("Key", bound=Hashable)

_CUT = re.compile(r"\s*(?:\bh(?:tt?(?:ps?(?::/?/?)?)?)?|&\w{0,3})?\s*(?:…|\.\.\.)$")
_ADDRESSEES = re.compile(r"(?:@\w+ )+")
_INDEXED = 12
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
    starts = {(name, _words(text)[:_INDEXED]) for name, texts in wanted.items() for text in texts}
    found: dict[tuple[str, str], list[tuple[Key, str, datetime | None]]] = {}
    for key, author, text, sent in candidates:
        name = author.casefold().lstrip("@")
        if name in wanted and (start := (name, (words := _words(text))[:_INDEXED])) in starts:
            found.setdefault(start, []).append((key, words, sent))
    matches = {}
    for name, texts in wanted.items():
        for text, copies in texts.items():
            words, cut = _words(text), is_cut(text)
            fitting = [
                candidate
                for candidate in found.get((name, words[:_INDEXED]), ())
                if candidate[1] == words or (cut and candidate[1].startswith(words))
            ]
            for key, sent in copies:
                earlier = [each for each in fitting if not (sent and each[2] and each[2] > sent)]
                if len({each[1] for each in earlier}) == 1:
                    matches[key] = max(earlier, key=lambda each: (each[2] or _EARLIEST, str(each[0])))[0]
    return matches


def _words(text: str) -> str:
    """A post that is only a link, or only names, is known by those."""
    return comparable(text) or text.strip()
