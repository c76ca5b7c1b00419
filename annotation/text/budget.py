"""Keeps the work on some texts within bounds, however long they are."""

import numpy as np
import polars as pl

CHARACTERS = 1_200_000


def within_budget(texts: pl.Series, most: int = CHARACTERS) -> pl.Series:
    """The longest texts are cut to one length, so that all together have `most` characters at most.

    >>> within_budget(pl.Series(["a", "bcdef", "ghijklm"]), 7).to_list()
    ['a', 'bcd', 'ghi']
    """
    lengths = np.sort(texts.str.len_chars().to_numpy().astype(np.int64))
    if lengths.sum() <= most:
        return texts
    shorter = lengths.cumsum() - lengths
    return texts.str.head(int(((most - shorter) // np.arange(len(lengths), 0, -1)).max()))
