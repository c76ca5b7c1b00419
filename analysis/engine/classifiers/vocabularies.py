"""The four vocabularies of Dela Rosa et al. (2011), section 4.1."""

from collections.abc import Sequence

import polars as pl

from analysis.engine.classifiers.bags import Bag, as_series
from annotation.text.words import LINK

FEWEST_POSTS = {"V0": 1, "V1": 5, "V2": 5, "V3": 5}

# Capitals, which no lower-cased word can equal.
ANY_LINK, ANY_USER = "URL", "USER"
_USER = r"(?-u:\B)@[a-z0-9_]+(?:[.@-][a-z0-9_]+)*"
_NOT_KEPT = r"[^\p{L}\p{M}\p{N}_@#\s-]|[\u{fe00}-\u{fe0f}\u{20e3}]"


def whitespace_words(texts: Sequence[str]) -> Bag:
    """The words of V0 and V1."""
    return Bag.of(_split(as_series(texts).str.to_lowercase()))


def in_vocabulary(bag: Bag, vocabulary: str) -> Bag:
    """Words from `whitespace_words`, as a vocabulary spells them. Rare ones go when a model is fitted."""
    if vocabulary == "V2":
        return bag.reworded(_stripped)
    if vocabulary == "V3":
        return bag.reworded(
            lambda words: _stripped(
                words.str.replace_all(LINK, f" {ANY_LINK} ").str.replace_all(_USER, f" {ANY_USER} ")
            )
        )
    return bag


def _stripped(words: pl.Series) -> pl.Series:
    return _split(words.str.replace_all(_NOT_KEPT, ""))


def _split(texts: pl.Series) -> pl.Series:
    return texts.str.replace_all(r"[\s--[ ]]", " ").str.split(" ")
