"""Which language a post is in. The empty string means unknown, which is preferred to a wrong guess."""

import re
from collections.abc import Sequence
from functools import lru_cache

import pycld2

_RENAMED = {"iw": "he", "in": "id", "jw": "jv", "ji": "yi", "nb": "no", "fil": "tl", "ckb": "ku"}
_NAMES = {
    _RENAMED.get(code, code): name.replace("_", " ").title()
    for name, code in pycld2.LANGUAGES
    if len(code) == 2
}
_CODES = {name.lower(): code for code, name in _NAMES.items()}

# Links, handles and tags say little of the language, and CLD2 refuses control and unassigned characters.
_NOISE = r"https?://\S+|@[A-Za-z0-9_.@]+|#[A-Za-z0-9_]+|&(?:amp|lt|gt);|^RT |[\p{Cc}\p{Cn}]"
# Frequent in English and not a word of the other languages that are often written in plain ASCII.
_ENGLISH_WORD = (
    r"\b(?:the|and|you|your|that|this|with|have|they|their|there|what|when|who|why|how|not|are|from|about"
    r"|would|should|could|were|been|it|his|she|them|these|those|people|because|know|think|don't|i'm|can't"
    r"|out|get|got|than|then|some|does|did|doesn't|didn't|only|our|right|now|here|where|which|going|being"
    r"|said|say|says|need|really|very|much|many|other|after|before|into|any|him|up|if|just|like|thanks)\b"
)
_TWO_ENGLISH_WORDS = rf"(?i-u:{_ENGLISH_WORD})(?s:.*)(?i-u:{_ENGLISH_WORD})"


def detect_languages(texts: Sequence[str]) -> list[str]:
    """The ISO 639-1 code of each text, by Google's CLD2."""
    import polars as pl

    words = pl.Series(texts, dtype=pl.String).str.replace_all(_NOISE, " ")
    # Settling plain English here takes a tenth of the detector's time.
    is_english = words.str.contains(_TWO_ENGLISH_WORDS) & ~words.str.contains(r"[\p{L}--\p{ASCII}]")
    return [
        "en" if english else _detect(text)
        for text, english in zip(words.to_list(), is_english.to_list(), strict=True)
    ]


def _detect(text: str) -> str:
    is_reliable, _, ranked = pycld2.detect(text, True)
    return language_code(ranked[0][1]) if is_reliable else ""


@lru_cache(maxsize=1024)
def language_code(value: str) -> str:
    """The ISO 639-1 code for a source's `en`, `en-GB` or `English`; empty for `und`, `zxx` and the like."""
    value = value.strip().lower()
    code = re.split("[-_,]", value)[0]
    code = _RENAMED.get(code, code)
    return code if code in _NAMES and code not in ("un", "xx") else _CODES.get(value, "").replace("un", "")


def language_name(code: str) -> str:
    """The English name of a language."""
    return _NAMES.get(code, code) if code else "Unknown"
