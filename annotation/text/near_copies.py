"""Groups texts that are nearly the same, by MinHash (Broder 1997) with each pair then checked exactly."""

from zlib import crc32

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from annotation.text.column import batches
from annotation.text.copies import copy_column
from annotation.text.words import LINK

LEAST_SHARED = 0.75
FEWEST_WORDS = 5
CHARACTERS_READ = 600
BANDS, BAND_SIZE = 8, 3
PAIRS_AT_ONCE = 100_000

_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
_WORD = rf"[{_UNSPACED}]{{1,2}}|[\p{{L}}\p{{M}}&&[^{_UNSPACED}]]+"

Numbers = NDArray[np.integer]


def near_copy_groups(texts: pl.Series, pairs: tuple[Numbers, Numbers]) -> Numbers:
    """A number for each text. Those with one number are copies, near-copies or in one of the `pairs`.

    Near-copies share three quarters of their words, not counting links, mentions, numbers and case.
    """
    copied, places = _first_copies(texts), np.arange(len(texts))
    distinct = np.flatnonzero(copied == places)
    near = [distinct[ends] for ends in _near_pairs(texts.gather(distinct))]
    starts, ends = np.concatenate([places, near[0], pairs[0]]), np.concatenate([copied, near[1], pairs[1]])
    links = sparse.coo_array((np.ones(len(starts), bool), (starts, ends)), (len(texts), len(texts)))
    return connected_components(links, directed=False)[1]


def _first_copies(texts: pl.Series) -> Numbers:
    key, row = pl.col("key"), pl.col("index")
    keys = copy_column(texts.str.slice(0, CHARACTERS_READ)).to_frame("key").with_row_index()
    return keys.select(pl.when(key != "").then(row.min().over(key)).otherwise(row)).to_series().to_numpy()


def _near_pairs(texts: pl.Series) -> tuple[Numbers, Numbers]:
    sets = sparse.vstack([_word_sets(batch) for batch in batches(texts)], format="csr")
    rows = np.flatnonzero(np.diff(sets.indptr) >= FEWEST_WORDS)
    if not len(rows):
        return rows, rows
    sets, chance, found = sets[rows], np.random.default_rng(0), []
    checksums = sets.indices.astype(np.uint32)
    for factors in chance.integers(2**32, size=(BANDS, BAND_SIZE), dtype=np.uint32) | 1:
        band = np.zeros(len(rows), np.uint64)
        for factor in factors:
            band = band * np.uint64(2**21 + 1) + np.minimum.reduceat(checksums * factor, sets.indptr[:-1])
        order = np.argsort(band, kind="stable")
        is_same = band[order[1:]] == band[order[:-1]]
        found.append(order[:-1][is_same] * len(rows) + order[1:][is_same])
    left, right = np.divmod(np.unique(np.concatenate(found)), len(rows))
    sizes, shared = np.diff(sets.indptr), np.zeros(len(left), np.int64)
    for start in range(0, len(left), PAIRS_AT_ONCE):
        some = slice(start, start + PAIRS_AT_ONCE)
        shared[some] = np.diff(sets[left[some]].multiply(sets[right[some]]).indptr)
    is_near = shared >= LEAST_SHARED * (sizes[left] + sizes[right] - shared)
    return rows[left[is_near]], rows[right[is_near]]


def _word_sets(texts: pl.Series) -> sparse.csr_array:
    """A word's column is its checksum, so that the groups do not depend on the other texts' words."""
    plain = texts.str.slice(0, CHARACTERS_READ).str.to_lowercase()
    words = plain.str.replace_all(rf"{LINK}|(?:^rt )?@[\w.]+", " ").str.extract_all(_WORD)
    lengths = words.list.len().to_numpy().astype(np.int64)
    written = words.filter(lengths > 0).explode().cast(pl.Categorical(pl.Categories.random()))
    spellings = written.unique()
    column_of = np.zeros(int(spellings.to_physical().to_numpy().max(initial=0)) + 1, np.int64)
    column_of[spellings.to_physical().to_numpy()] = [crc32(word.encode()) for word in spellings]
    columns, starts = column_of[written.to_physical().to_numpy()], np.append(0, lengths.cumsum())
    sets = sparse.csr_array((np.ones(len(columns), bool), columns, starts), (len(texts), 2**32))
    sets.sum_duplicates()
    return sets
