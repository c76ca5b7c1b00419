"""Finds where what researchers wrote quotes posts."""

from collections.abc import Callable, Iterable, Iterator

import numpy as np
from numpy.typing import NDArray

from analysis.privacy.wordings import Words
from annotation.text.quoting import RUN, WORD, folded, runs, wording, words_of

# A post shorter than a run is quoted only whole, and if it is no stock phrase.
SHORTEST_POST = 12


class Quotes:
    """Keeps a hash of each run of words, eight bytes a word."""

    def __init__(self, texts: Iterable[str]) -> None:
        self._runs = _hashes(texts)

    def add_lost(self, gone: Iterable[str], staying: Callable[[Iterable[Words]], Iterable[str]]) -> None:
        """Add the runs of words that no staying text has. `staying` gives the texts that may have some."""
        by_hash = {hash(run): run for text in set(gone) for run in _runs_of(text)}
        if len(lost := np.setdiff1d(np.fromiter(by_hash, np.int64), self._runs)):
            others = staying(by_hash[run] for run in lost.tolist())
            self._runs = np.union1d(self._runs, np.setdiff1d(lost, _hashes(others)))

    def cut(self, text: str, mark: str) -> str:
        """The text with `mark` for each quotation."""
        found = list(WORD.finditer(text))
        if not (found and len(self._runs)):
            return text
        words = tuple(folded(each[0]) for each in found)
        spans = [(at, at + n) for at in range(len(words)) for n in range(1, min(RUN, len(words) - at) + 1)]
        hashes = np.array([hash(words[start:end]) for start, end in spans])
        is_quoted = self._runs.take(self._runs.searchsorted(hashes), mode="clip") == hashes
        kept: list[str] = []
        done = 0
        for place in np.flatnonzero(is_quoted):
            start, end = found[spans[place][0]].start(), found[spans[place][1] - 1].end()
            if start > done or not kept:
                kept += [text[done:start], mark]
            done = max(done, end)
        return "".join(kept) + text[done:]


def _hashes(texts: Iterable[str]) -> NDArray[np.int64]:
    return np.sort(np.fromiter((hash(run) for text in set(texts) for run in _runs_of(text)), np.int64))


def _runs_of(text: str) -> Iterator[Words]:
    # A post is often quoted without its addressees and links.
    for words in {tuple(words_of(text)), wording(text.removeprefix("RT "))}:
        yield from runs(words)
        if len(words) < RUN and sum(map(len, words)) >= SHORTEST_POST:
            yield words


def bare_words(texts: Iterable[str]) -> set[str]:
    """The words that posts use as words, and not as handles or in links."""
    return {word for text in set(texts) for word in wording(text)}
