"""Posts as bags of words, and the tf-idf weights that a training set gives them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy import sparse

from analysis.engine.features import unit_rows


@dataclass(frozen=True, eq=False)
class Bag:
    """`counts` is (n_posts, n_words) float32. It lists every word seen; `Weighting` picks the vocabulary."""

    counts: sparse.csr_array
    words: pl.Series

    @classmethod
    def of(cls, tokens: pl.Series) -> "Bag":
        """From a list of tokens for each post, less empty ones. Words are known by a 64-bit hash."""
        flat = tokens.explode(empty_as_null=False, keep_nulls=False)
        is_word = flat.str.len_bytes() > 0
        ends = np.concatenate([[0], tokens.list.len().cum_sum().to_numpy()]).astype(np.int32)
        ends -= np.searchsorted(np.flatnonzero(~is_word.to_numpy()), ends).astype(np.int32)
        flat = flat.filter(is_word)
        hashes = flat.hash()
        examples = hashes.arg_unique()
        examples = examples.gather(hashes.gather(examples).arg_sort())
        columns = _places(hashes.to_numpy(), hashes.gather(examples).to_numpy())
        shape = len(tokens), len(examples)
        counts = sparse.csr_array((np.ones(len(columns), np.float32), columns, ends), shape)
        counts.sum_duplicates()
        return cls(counts, flat.gather(examples))

    def reworded(self, rule: Callable[[pl.Series], pl.Series]) -> "Bag":
        """Each word replaced by the list of words that `rule` gives it. The rule runs once a word."""
        parts = Bag.of(rule(self.words))
        return Bag(self.counts @ parts.counts, parts.words)


@dataclass(frozen=True, eq=False)
class Weighting:
    """A training set's words, with scikit-learn's smoothed idf."""

    words: pl.Series
    idf: NDArray[np.float32]

    @classmethod
    def learn(cls, bag: Bag, fewest_posts: int = 1) -> "Weighting":
        posts = np.bincount(bag.counts.indices, minlength=len(bag.words))
        kept = np.flatnonzero(posts >= fewest_posts)
        idf = np.log((1 + bag.counts.shape[0]) / (1 + posts[kept])) + 1
        return cls(bag.words.gather(kept), idf.astype(np.float32))

    def tfidf(self, bag: Bag) -> sparse.csr_array:
        """(n_posts, len(words)), rows of length 1. A post with no known word has an empty row."""
        known = self.words.to_frame("word").with_row_index("to")
        pairs = bag.words.to_frame("word").with_row_index("from").join(known, on="word")
        column = np.full(len(bag.words), -1, np.int32)
        column[pairs["from"].to_numpy()] = pairs["to"].to_numpy()
        columns = column[bag.counts.indices]
        kept = np.flatnonzero(columns >= 0)
        columns = columns[kept]
        ends = np.searchsorted(kept, bag.counts.indptr).astype(np.int32)
        shape = bag.counts.shape[0], len(self.words)
        return unit_rows(sparse.csr_array((bag.counts.data[kept] * self.idf[columns], columns, ends), shape))


def as_series(texts: Sequence[str]) -> pl.Series:
    return pl.Series("text", texts, dtype=pl.String)


def _places(hashes: NDArray[np.uint64], ordered: NDArray[np.uint64]) -> NDArray[np.int32]:
    """`np.searchsorted(ordered, hashes)`, several times sooner: a hash's first bits nearly give its place."""
    bits = len(ordered).bit_length() + 1
    starts = np.searchsorted(ordered, np.arange(2**bits, dtype=np.uint64) << np.uint64(64 - bits))
    places = starts.astype(np.int32)[(hashes >> np.uint64(64 - bits)).view(np.int64)]
    behind = np.flatnonzero(ordered[places] != hashes)
    while len(behind):
        places[behind] += 1
        behind = behind[ordered[places[behind]] != hashes[behind]]
    return places
