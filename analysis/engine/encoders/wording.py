"""What an encoder reads of a post."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from annotation.text.column import Texts, as_column, rewritten
from annotation.text.stems import stop_words
from annotation.text.words import LINK

_RETWEET_MARK = r"(?i:(?-u:\b)[rm]t\s+@[\w.@-]+:?)"
_HANDLE = r"(?-u:\B)@[A-Za-z0-9_]+(?:[.@-][A-Za-z0-9_]+)*"
_CHARACTER_REFERENCE = r"&(?:amp;)*(?:amp|lt|gt|quot|apos|nbsp|#x?[0-9a-fA-F]+);"
_FEW_WORDS = 4
_PARTICLE = r" (?:(?:al|da|de|di|du|el|em|en|es|et|il|la|le|lo|na|ng|sa|se|un) )+"
_BARE = r"^(?:\d+|\p{Latin}|rt)$"
_WORD = r"[\p{L}\p{N}][\p{L}\p{M}\p{N}]*(?:'\p{L}+)?"


def sentences(texts: Sequence[str]) -> pl.Series:
    """Each text less its links and `RT @name:`, with `#JoinedWords` set apart."""
    return rewritten(
        texts, _readable(f"{LINK}|{_RETWEET_MARK}").str.replace_all(r"[\s#]+", " ").str.strip_chars()
    )


def are_short(texts: Sequence[str]) -> bool:
    """Whether the usual text has so few content words that its small ones matter."""
    counts = gists(
        Texts(as_column(texts).gather_every(len(texts) // 5000 + 1).str.head(1000))
    ).str.count_matches(r"\S+")
    return len(counts) > 0 and float(np.median(counts.to_numpy())) <= _FEW_WORDS


def statements(texts: Sequence[str], exclude: Sequence[str] = ()) -> pl.Series:
    """As `sentences`, less handles and what is excluded. Empty where the gist is."""
    whole = _readable(_unwanted(exclude)).str.replace_all(r"[\s#]+", " ").str.strip_chars()
    return rewritten(texts, pl.when(_gist(exclude) != "").then(whole).otherwise(pl.lit("")))


def gists(texts: Sequence[str], exclude: Sequence[str] = ()) -> pl.Series:
    """Each text's content words, once each and in lower case, less those excluded.

    Handles, punctuation, bare numbers and English stop words say little of a longer post's topic, and are
    half of what a transformer would have to read.
    """
    return rewritten(texts, _gist(exclude))


def _gist(exclude: Sequence[str]) -> pl.Expr:
    words = (
        _readable(_unwanted(exclude))
        .str.replace_all(_PARTICLE, " ")
        .str.to_lowercase()
        .str.extract_all(_WORD)
    )
    is_empty = pl.element().is_in(sorted(stop_words("en"))) | pl.element().str.contains(_BARE)
    return words.list.filter(~is_empty).list.unique(maintain_order=True).list.join(" ")


def _unwanted(exclude: Sequence[str]) -> str:
    patterns = [LINK, _RETWEET_MARK, _HANDLE]
    for word in exclude:
        start = "" if word.startswith("#") else r"\b"
        patterns.append(rf"(?i:{start}{pl.escape_regex(word)}\b)")
    return "|".join(patterns)


def _readable(unwanted: str) -> pl.Expr:
    return (
        pl.col("text")
        .str.normalize("NFKC")
        .str.replace_all(r"’|&#0?39;|&apos;", "'")
        .str.replace_all(f"{unwanted}|{_CHARACTER_REFERENCE}", " ")
        .str.replace_all(r"(\p{Ll}\p{Ll})(\p{Lu})", "$1 $2")
        .str.replace_all(r"(\p{Lu}\p{Lu})(\p{Lu}\p{Ll}\p{Ll})", "$1 $2")
    )
