"""Finds where a text quotes posts."""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from functools import lru_cache

import numpy as np

# So many words in a row make a quotation. A shorter post is quoted only whole, and if it is no stock phrase.
RUN = 5
SHORTEST_POST = 12

_UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff"
_MARKS = "\u0300-\u036f\u0900-\u0963\u0966-\u0dff"
WORD = re.compile(
    rf"[{_UNSPACED}]|(?!(?<=&)(?:amp|lt|gt);)\b(?:[^\W{_UNSPACED}]|[{_MARKS}])+|[^\W{_UNSPACED}]{{4,}}"
)


@lru_cache(maxsize=100_000)
def _folded(word: str) -> str:
    return re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", word).casefold())


def words_of(text: str) -> list[str]:
    """Without case and accents."""
    return WORD.findall(text.lower()) if text.isascii() else list(map(_folded, WORD.findall(text)))


class Quotes:
    """Keeps a hash of each run of words, eight bytes a word."""

    def __init__(self, texts: Iterable[str]) -> None:
        self._runs = np.sort(np.fromiter((run for text in set(texts) for run in _runs_of(text)), np.int64))

    def cut(self, text: str, mark: str) -> str:
        """The text with `mark` for each quotation."""
        found = list(WORD.finditer(text))
        if not (found and len(self._runs)):
            return text
        words = tuple(_folded(each[0]) for each in found)
        spans = [(at, at + n) for at in range(len(words)) for n in range(1, min(RUN, len(words) - at) + 1)]
        runs = np.array([hash(words[start:end]) for start, end in spans])
        is_quoted = self._runs.take(self._runs.searchsorted(runs), mode="clip") == runs
        kept: list[str] = []
        done = 0
        for place in np.flatnonzero(is_quoted):
            start, end = found[spans[place][0]].start(), found[spans[place][1] - 1].end()
            if start > done or not kept:
                kept += [text[done:start], mark]
            done = max(done, end)
        return "".join(kept) + text[done:]


def _runs_of(text: str) -> Iterator[int]:
    words = words_of(text)
    if len(words) >= RUN:
        yield from map(hash, zip(*(words[start:] for start in range(RUN)), strict=False))
    # A post is often quoted without its addressees and links.
    if len(words) >= RUN and ("@" in text or "://" in text):
        words = words_of(re.sub(r"^RT |@\w+|https?://\S+", " ", text))
    if len(words) < RUN and sum(map(len, words)) >= SHORTEST_POST:
        yield hash(tuple(words))


def bare_words(texts: Iterable[str]) -> set[str]:
    """The words that posts use as words, and not as handles or in links."""
    return {word for text in set(texts) for word in words_of(re.sub(r"[@＠]\w+|https?://\S+", " ", text))}
