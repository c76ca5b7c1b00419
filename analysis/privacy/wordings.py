"""The words of very many texts at once, as `quoting.words_of` gives them, each as a hash."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from string import ascii_lowercase, ascii_uppercase

import numpy as np
import polars as pl
from numpy.typing import NDArray

from annotation.text.quoting import words_of

Words = tuple[str, ...]
Hashes = NDArray[np.uint64]

_ESCAPE = "&(?:amp|lt|gt);"
_MIXER = np.uint64(0x9E3779B97F4A7C15)


class Phrases:
    """Their hashes, by their number of words."""

    def __init__(self, phrases: Iterable[Words]) -> None:
        words: dict[int, list[str]] = defaultdict(list)
        for phrase in phrases:
            words[len(phrase)] += phrase
        self.by_length = {
            length: pl.Series(_runs(_hashes(some), length)[::length]).implode()
            for length, some in words.items()
        }


class Wordings:
    def __init__(self, texts: pl.Series) -> None:
        is_ascii = _is_ascii(texts)
        plain = texts.str.replace_all(_ESCAPE, " ").str.replace_many(
            list(ascii_uppercase), list(ascii_lowercase)
        )
        if plain.str.contains(_ESCAPE).any():
            plain = plain.str.replace_all(_ESCAPE, " ").zip_with(is_ascii, plain)
        # No word goes past a sign of ASCII. What lies between two is one word, if it is ASCII too.
        split = plain.str.replace_all(r"[[:ascii:]--[:word:]]", " ").str.split(" ")
        pieces = pl.DataFrame({"piece": split}).with_row_index("row").explode("piece")
        rows, piece = pieces.filter(pl.col("piece") != "")
        is_other = ~_is_ascii(piece)
        distinct = (others := piece.filter(is_other)).unique()
        their_words = pl.Series(
            [" ".join(map(_joinable, words_of(each))) for each in distinct], dtype=pl.String
        )
        inner = others.replace_strict(distinct, their_words).str.extract_all("[^ ]+")
        counts = np.ones(len(piece), np.intp)
        counts[is_other.to_numpy()] = inner.list.len().to_numpy()
        self._rows = np.repeat(rows.to_numpy(), counts)
        self._words = np.repeat(piece.hash().to_numpy(), counts)
        self._words[np.repeat(is_other.to_numpy(), counts)] = inner.explode().drop_nulls().hash().to_numpy()

    def rows_with(self, phrases: Phrases) -> NDArray[np.uint32]:
        """And a few more, in which one begins and goes on in the next text."""
        starts = [
            pl.Series(_runs(self._words, length)).is_in(wanted).arg_true().to_numpy()
            for length, wanted in phrases.by_length.items()
        ]
        return np.unique(self._rows[np.concatenate([np.empty(0, np.uint32), *starts])])

    def uses(self, rows: NDArray[np.bool_]) -> Hashes:
        """The words of these rows, each once a row."""
        is_counted = rows[self._rows]
        words, places = self._words[is_counted], self._rows[is_counted]
        return words[pl.Series(words * _MIXER + places).is_first_distinct().to_numpy()]


class WordCounts:
    """`of(word)` is the number of texts that have it."""

    def __init__(self, uses: Iterable[Hashes] = ()) -> None:
        self._uses = np.concatenate([np.empty(0, np.uint64), *uses])
        self._uses.sort()
        self._known: dict[str, int] = {}

    def of(self, word: str) -> int:
        if word not in self._known:
            self.look_up([word])
        return self._known[word]

    def look_up(self, words: Sequence[str]) -> None:
        """Many at once take hardly longer than one."""
        wanted = _hashes(words)
        counts = self._uses.searchsorted(wanted, "right") - self._uses.searchsorted(wanted)
        self._known.update(zip(words, counts.tolist(), strict=True))


def _joinable(word: str) -> str:
    """Folding leaves nothing of a lone accent, and makes several words of some Arabic ligatures."""
    return word.replace(" ", "-") or "-"


def _hashes(words: Sequence[str]) -> Hashes:
    return pl.Series(list(map(_joinable, words)), dtype=pl.String).hash().to_numpy()


def _runs(words: Hashes, length: int) -> Hashes:
    count = max(0, len(words) - length + 1)
    runs = words[:count]
    for step in range(1, length):
        runs = runs * _MIXER + words[step : step + count]
    return runs


def _is_ascii(texts: pl.Series) -> pl.Series:
    return texts.str.len_bytes() == texts.str.len_chars()
