"""From texts to counts of terms: stemmed words and whole hashtags."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy import sparse

from annotation.text.column import as_column, spans_of
from annotation.text.stems import LANGUAGES, stem, stop_words
from annotation.text.words import tokenise, with_words

COMMON_SHARE = 0.5
"""A term in more than this share of the posts is taken for a collection keyword."""
_FEWEST_POSTS_FOR_KEYWORD = 20


@dataclass(frozen=True)
class Terms:
    """How often each post uses each term.

    Attributes
    ----------
    counts : (n_posts, n_terms) sparse float32.
    words : for each term, the form that people write most often. A hashtag keeps its `#`.
    column_of : the column of every word that was seen.
    languages, quick : how the words were stemmed.
    """

    counts: sparse.csr_array
    words: list[str]
    column_of: dict[str, int]
    languages: tuple[str, ...]
    quick: bool

    def columns(self, phrases: Iterable[str]) -> list[int]:
        """The columns of the terms in some words as a user typed them, in any of their inflections."""
        typed = with_words(tokenise(list(phrases)))["word"].to_list()
        found = {self.column_of[word] for word in typed if word in self.column_of}
        unseen = [word for word in typed if word not in self.column_of and word[0] != "#"]
        for language in self.languages if unseen else ():
            stems = set(stem(unseen, language, self.quick))
            initials = {word[0] for word in unseen}
            near = [word for word in self.words if word[0] in initials]
            pairs = zip(near, stem(near, language, self.quick), strict=True)
            found |= {self.column_of[word] for word, short in pairs if short in stems}
        return sorted(found)

    def without(self, columns: Sequence[int]) -> "Terms":
        """The same, less some columns."""
        if not len(columns):
            return self
        kept = np.setdiff1d(np.arange(len(self.words)), columns)
        moved = dict(zip(kept.tolist(), range(len(kept)), strict=True))
        column_of = {word: moved[column] for word, column in self.column_of.items() if column in moved}
        return replace(
            self, counts=self.counts[:, kept], words=[self.words[i] for i in kept], column_of=column_of
        )


def count_terms(texts: Sequence[str], languages: Sequence[str] | str = "en", quick: bool = False) -> Terms:
    """Count the terms of texts. The columns do not depend on the order of the texts.

    Words are lower-cased and stemmed; links, handles, punctuation, stop words and words under three
    characters are dropped; hashtags stay whole. `languages` is one ISO 639-1 code, or one a text.
    English stop words go in every language, since posts mix it in. `quick` is that of `stem`.

    >>> count_terms(["Flooding in #Sydney", "The floods, the floods!"]).words
    ['#sydney', 'floods']
    """
    spoken = _spoken(languages, len(texts))
    tokens, uses = _tokens(as_column(texts), spoken)
    lexicon = _lexicon(tokens, quick)
    vocabulary = (
        lexicon.group_by("term", "word")
        .agg(pl.col("len").sum())
        .sort("term", "len", "word", descending=[False, True, False])
        .with_columns(column=pl.col("term").rle_id())
    )
    words = vocabulary.unique("column", keep="first", maintain_order=True)["word"].to_list()
    cells = lexicon.join(vocabulary, on="word").select(pl.col("number", "column").cast(pl.Int32))
    entries = np.ones(len(cells), np.float32), (cells["number"].to_numpy(), cells["column"].to_numpy())
    terms_of = sparse.csr_array(entries, shape=(len(tokens), len(words)))
    for place, batch in enumerate(uses):
        batch.resize(batch.shape[0], len(tokens))
        uses[place] = (batch @ terms_of).sorted_indices()
    counts = sparse.vstack(uses, "csr")
    column_of = dict(vocabulary.select("word", "column").iter_rows())
    return Terms(counts, words, column_of, tuple(spoken.unique().sort()), quick)


def common_columns(matrix: sparse.csr_array, wordings: NDArray[np.intp]) -> dict[int, float]:
    """The columns that most rows of a posts-by-things matrix use, with their shares, largest first.

    Most of the rows in `wordings` must use them too, so that a flood of one text makes no keywords.
    """
    if matrix.shape[0] < _FEWEST_POSTS_FOR_KEYWORD:
        return {}
    chosen = np.zeros((matrix.shape[0], 2), np.float32)
    chosen[:, 0] = chosen[wordings, 1] = 1
    shares, among_wordings = ((matrix.sign().T @ chosen) / np.array([matrix.shape[0], len(wordings)])).T
    is_common = (shares > COMMON_SHARE) & (among_wordings > COMMON_SHARE)
    common = sorted(np.flatnonzero(is_common).tolist(), key=lambda column: -shares[column])
    return {column: float(shares[column]) for column in common}


def distinct_wordings(counts: sparse.csr_array) -> NDArray[np.intp]:
    """The first row with each set of terms. A term of one row alone, such as a code, does not count."""
    marks = np.random.default_rng(0).integers(2**40, size=counts.shape[1])
    marks[np.bincount(counts.indices, minlength=len(marks)) == 1] = 0
    used = sparse.csr_array((np.ones(counts.nnz, np.int64), counts.indices, counts.indptr), counts.shape)
    return np.unique(used @ marks, return_index=True)[1]


def common_terms(texts: Sequence[str], languages: Sequence[str] | str = "en") -> dict[str, float]:
    """The words that most texts hold, which is what a collection keyword looks like, with their shares."""
    terms = count_terms(texts, languages)
    common = common_columns(terms.counts, distinct_wordings(terms.counts))
    return {terms.words[column]: share for column, share in common.items()}


def _spoken(languages: Sequence[str] | str, n_texts: int) -> pl.Series:
    """Each text's language. One that is missing or unknown is taken for the commonest of the others."""
    codes = pl.Series([languages] * n_texts if isinstance(languages, str) else languages, dtype=pl.String)
    known = codes.is_in(list(LANGUAGES)).fill_null(False)
    commonest = codes.filter(known).mode().min() or "en"
    return pl.select(pl.when(known).then(codes).otherwise(pl.lit(commonest))).to_series()


def _tokens(texts: pl.Series, spoken: pl.Series) -> tuple[pl.DataFrame, list[sparse.csr_array]]:
    """Each `language` and `token` with its `number` and `len`, and their uses in each batch of texts."""
    numbers: dict[str, int] = {}
    uses = []
    for span in spans_of(texts):
        found = tokenise(texts[span]).with_columns(pl.col("row").cast(pl.Int32))
        found = found.with_columns(language=spoken[span].gather(found["row"]))
        found = found.group_by("language", "token").agg("row")
        pairs = (found["language"] + " " + found["token"]).to_list()
        columns = np.array([numbers.setdefault(pair, len(numbers)) for pair in pairs], np.int32)
        cells = found["row"].explode().to_numpy(), columns.repeat(found["row"].list.len().to_numpy())
        shape = span.stop - span.start, len(numbers)
        # The copy is only as long as the distinct cells.
        uses.append(sparse.csr_array((np.ones(len(cells[1]), np.float32), cells), shape=shape).copy())
    totals = np.zeros(len(numbers), np.int64)
    for batch in uses:
        np.add.at(totals, batch.indices, batch.data.astype(np.int64))
    listed = (
        as_column(iter(numbers))
        .str.splitn(" ", 2)
        .struct.rename_fields(["language", "token"])
        .struct.unnest()
    )
    return listed.with_row_index("number").with_columns(len=totals), uses


def _lexicon(tokens: pl.DataFrame, quick: bool) -> pl.DataFrame:
    """Add each token's words and their terms to rows of `language`, `token` and `len`; drop stop words."""
    words = with_words(tokens)
    stops = pl.DataFrame(
        [
            (code, word)
            for code in tokens["language"].unique()
            for word in stop_words(code) | stop_words("en")
        ],
        schema={"language": pl.String, "word": pl.String},
        orient="row",
    )
    words = words.join(stops, on=["language", "word"], how="anti")
    words = words.join(stops.rename({"word": "token"}), on=["language", "token"], how="anti")
    # A word is stemmed once, in the language that uses it most, so a name is one term in all of them.
    homes = (
        words.group_by("word", "language")
        .agg(pl.col("len").sum())
        .sort("len", "language", descending=[True, False])
        .unique("word", keep="first")
    )
    terms = {word: word for word in homes["word"].to_list()}
    for (language,), own in homes.filter(~pl.col("word").str.contains(r"^#|\d$")).group_by("language"):
        listed = own["word"].to_list()
        terms.update(zip(listed, stem(listed, str(language), quick), strict=True))
    return words.with_columns(term=pl.Series([terms[w] for w in words["word"].to_list()], dtype=pl.String))
