"""Recognise copies of a text."""

from collections.abc import Iterable

import polars as pl

from annotation.text.column import rewritten
from annotation.text.words import LINK

_RETWEET_PREFIX = r"^(?:\s*rt\s+@[\w.@-]+:?)+"


def copy_keys(texts: Iterable[str]) -> list[str]:
    return copy_column(texts).to_list()


def copy_column(texts: Iterable[str]) -> pl.Series:
    """A key for each text, equal for texts that differ only in `RT @name:`, links, case and spacing.

    A text that is only links is known by them. The key of an empty text is empty: it copies nothing.
    """
    text = pl.col("text").str.normalize("NFKC").str.replace(f"(?i){_RETWEET_PREFIX}", "")
    wording = text.str.to_lowercase().str.replace_all(rf"{LINK}|\s+", "")
    key = pl.when(wording != "").then(wording).otherwise(text.str.replace_all(r"\s+", ""))
    return rewritten(texts, key)
