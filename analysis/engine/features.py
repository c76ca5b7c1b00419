"""The matrices that methods read, made once for a corpus and its settings."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain

import numpy as np
import polars as pl
from scipy import sparse

from analysis.engine.corpus import Corpus
from annotation.text.column import Texts
from annotation.text.terms import common_columns, count_terms, distinct_wordings


@dataclass(frozen=True, eq=False)
class Features:
    """The terms and people of a corpus, less those excluded. Shared between fits: never change them.

    Attributes
    ----------
    counts : (n_posts, n_terms) sparse float32.
    words : the readable word for each term.
    people : (n_posts, n_people) sparse float32, 1 for a post's author and for each person it mentions.
    handles : the name of each person, with no `@`.
    excluded : the words, `#hashtags` and `@handles` that were left out.
    left_out : every form in which the posts write an excluded word.
    common : those that most posts hold, with their shares, whether left out or not.
    """

    counts: sparse.csr_array
    words: list[str]
    people: sparse.csr_array
    handles: list[str]
    excluded: list[str]
    left_out: list[str]
    common: dict[str, float]

    @cached_property
    def tfidf(self) -> sparse.csr_array:
        """(n_posts, n_terms) float32, as scikit-learn's default: smoothed idf, rows of length 1."""
        n_posts, n_terms = self.counts.shape
        idf = np.log((1 + n_posts) / (1 + np.bincount(self.counts.indices, minlength=n_terms))) + 1
        weighted = self.counts.copy()
        weighted.data *= idf[weighted.indices].astype(np.float32)
        return unit_rows(weighted)


def features_of(
    corpus: Corpus,
    language: str = "auto",
    exclude: Sequence[str] = (),
    keep_common: bool = False,
    quick: bool = False,
) -> Features:
    """The features of a corpus, in its row order. `quick` stems English without NLTK."""

    def make() -> Features:
        languages = corpus.languages if language == "auto" else language
        terms = count_terms(corpus.texts, languages, quick)
        people, handles = corpus.memo("people", lambda: _people(corpus))
        wordings = distinct_wordings(terms.counts)
        common_terms, common_people = common_columns(terms.counts, wordings), common_columns(people, wordings)
        common = {terms.words[column]: share for column, share in common_terms.items()}
        common |= {f"@{handles[column]}": share for column, share in common_people.items()}

        named = {word[1:].lower() for word in exclude if word.startswith("@")}
        cut_people = {column for column, handle in enumerate(handles) if handle in named}
        cut_terms = set(terms.columns(exclude))
        if not keep_common:
            cut_people.update(common_people)
            cut_terms.update(common_terms)
        excluded = [terms.words[i] for i in sorted(cut_terms)] + [
            f"@{handles[i]}" for i in sorted(cut_people)
        ]
        kept_terms = terms.without(sorted(cut_terms))
        kept = [column for column in range(len(handles)) if column not in cut_people]
        left_out = sorted(terms.column_of.keys() - kept_terms.column_of.keys() | set(map(str.lower, exclude)))
        return Features(
            kept_terms.counts,
            kept_terms.words,
            people[:, kept],
            [handles[i] for i in kept],
            excluded,
            left_out,
            common,
        )

    return corpus.memo(("features", language, frozenset(exclude), keep_common, quick), make)


def unit_rows(matrix: sparse.csr_array) -> sparse.csr_array:
    """A copy with every row that is not empty scaled to length 1."""
    lengths = np.sqrt(matrix.power(2).sum(axis=1))
    scaled = matrix.copy()
    scaled.data /= np.repeat(lengths, np.diff(matrix.indptr))
    return scaled


def _people(corpus: Corpus) -> tuple[sparse.csr_array, list[str]]:
    posts = np.arange(len(corpus), dtype=np.int32)
    rows = np.concatenate([posts, np.repeat(posts, list(map(len, corpus.mentions)))])
    written = Texts(corpus.authors) + list(chain.from_iterable(corpus.mentions))
    names = written.series.str.strip_chars_start("@").str.to_lowercase()
    cells = pl.DataFrame({"row": rows, "name": names})
    cells = cells.filter(pl.col("name") != "").unique()
    handles = cells["name"].unique().sort().to_list()
    columns = (cells["name"].rank("dense").cast(pl.Int32) - 1).to_numpy()
    entries = (np.ones(len(cells), np.float32), (cells["row"].to_numpy(), columns))
    return sparse.csr_array(entries, shape=(len(corpus), len(handles))), handles
