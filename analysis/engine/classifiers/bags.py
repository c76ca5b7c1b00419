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
        """From a list of tokens for each post."""
        flat = tokens.explode(empty_as_null=False, keep_nulls=False)
        codes = flat.cast(pl.Categorical(pl.Categories.random())).to_physical().to_numpy()
        # Codes are handed out by racing threads, so the columns are put in the order of their words.
        example = np.full(int(codes.max(initial=0)) + 1, -1)
        example[codes] = np.arange(len(codes))
        used = np.flatnonzero(example >= 0)
        words = flat.gather(example[used])
        order = words.arg_sort().to_numpy()
        column = np.zeros(len(example), np.int32)
        column[used[order]] = np.arange(len(used))
        ends = np.concatenate([[0], tokens.list.len().cum_sum().to_numpy()]).astype(np.int32)
        counts = sparse.csr_array(
            (np.ones(len(codes), np.float32), column[codes], ends), shape=(len(tokens), len(used))
        )
        counts.sum_duplicates()
        return cls(counts, words.gather(order))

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
