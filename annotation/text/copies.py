"""Recognise copies of a text."""

from collections.abc import Sequence

import polars as pl

from annotation.text.words import LINK

_RETWEET_PREFIX = r"^(?:\s*rt\s+@[\w.@-]+:?)+"


def copy_keys(texts: Sequence[str]) -> list[str]:
    """A key for each text, equal for texts that differ only in `RT @name:`, links, case and spacing.

    A text that is only links is known by them. The key of an empty text is empty: it copies nothing.
    """
    text = pl.col("text").str.normalize("NFKC").str.replace(f"(?i){_RETWEET_PREFIX}", "")
    wording = text.str.to_lowercase().str.replace_all(rf"{LINK}|\s+", "")
    key = pl.when(wording != "").then(wording).otherwise(text.str.replace_all(r"\s+", ""))
    return pl.DataFrame({"text": pl.Series(texts, dtype=pl.String)}).select(key).to_series().to_list()
