"""How one post quotes another: the words that a quotation keeps, and the ways of saying whose they are."""

import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache

# So many words in a row make a quotation.
RUN = 5

UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff"
_MARKS = "\u0300-\u036f\u0900-\u0963\u0966-\u0dff"
WORD = re.compile(
    rf"[{UNSPACED}]|(?!(?<=&)(?:amp|lt|gt|quot);)\b(?:[^\W{UNSPACED}]|[{_MARKS}])+|[^\W{UNSPACED}]{{4,}}"
)
LINK = r"(?:https?://|pic\.twitter\.com/)[!#-~]*"
LINK_OR_HANDLE = re.compile(rf"{LINK}|[@＠][A-Za-z0-9_]+")

_NAME = r"(\w(?:[\w.@-]{0,100}\w)?)"
_ATTRIBUTION = re.compile(
    rf"(?:\b[RMQ]T[\s:]{{0,3}}[\"“«]?[@＠]{_NAME} ?:?"
    rf"|[\"“«] ?[@＠]{_NAME} ?:"
    rf"|(?:\bRetweeted [^@\n]{{0,60}})?\([@＠]{_NAME}\):"
    r"|\b[RM]T (\w+) ?:(?!//))\s*",
    re.IGNORECASE,
)
_MAY_ATTRIBUTE = re.compile(r"[Tt\"“«(][\s:]{0,3}[@＠]|[Tt] \w+ ?:").search
_QUOTATION_MARK = re.compile(r"(?P<opens>[“«]|(?<=[\s(])\"(?=[\w@#]))|[\"”»]")


@lru_cache(maxsize=100_000)
def folded(word: str) -> str:
    return re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", word).casefold())


def words_of(text: str) -> list[str]:
    """Without case and accents."""
    return WORD.findall(text.lower()) if text.isascii() else list(map(folded, WORD.findall(text)))


def wording(text: str) -> tuple[str, ...]:
    """The words less links, which are shortened anew, and handles, which may have become pseudonyms."""
    return tuple(words_of(_blanked(text)))


@lru_cache(maxsize=1)
def places(text: str) -> list[tuple[int, int]]:
    """Where each word of the `wording` starts and ends."""
    return [word.span() for word in WORD.finditer(_blanked(text))]


def runs(words: tuple[str, ...]) -> Iterator[tuple[str, ...]]:
    return zip(*(words[start:] for start in range(RUN)), strict=False)


def _blanked(text: str) -> str:
    return LINK_OR_HANDLE.sub(lambda found: " " * len(found[0]), text)


# What belongs to a quotation though it is none of its words: a word that was cut short, or links.
_TAIL = re.compile(rf"[^\w\"”]{{0,3}}\w*(?:…|\.\.\.\s*$)|(?:[^\w\"”]{{1,12}}{LINK}…?)*")


def without(text: str, stretches: list[tuple[int, int]], mark: str) -> str:
    """The text with `mark` for each stretch, which is a slice of its `wording`. They come in order."""
    kept, done, spans = [], 0, places(text) if stretches else []
    for first, end in stretches:
        if (start := spans[first][0]) >= done:
            kept += [text[done:start].removesuffix("#"), mark]
        done = max(done, _TAIL.match(text, spans[end - 1][1]).end())  # type: ignore[union-attr]
    return "".join(kept) + text[done:]


@dataclass(frozen=True)
class Attribution:
    """Words that a text gives as an account's: `RT @name: …`, `“@name: …”`, `Retweeted Name (@name): …`.

    Unless a quotation mark closes them, they are taken to run to the text's end.
    """

    handle: str
    start: int
    end: int
    words_start: int
    words: str
    is_closed: bool


def attributions(text: str) -> Iterator[Attribution]:
    """In order. One may lie inside another."""
    for found in _ATTRIBUTION.finditer(text) if _MAY_ATTRIBUTE(text) else ():
        closing = _closing(text, found.end()) if _QUOTATION_MARK.search(found[0].replace('"', "“")) else None
        words_end, end = closing.span() if closing else (len(text), len(text))
        handle, words = found[found.lastindex or 0], text[found.end() : words_end]
        yield Attribution(handle, found.start(), end, found.end(), words, bool(closing))


def _closing(text: str, start: int) -> re.Match[str] | None:
    depth = 1
    for mark in _QUOTATION_MARK.finditer(text, start):
        depth += 1 if mark["opens"] else -1
        if not depth:
            return mark
    return None
