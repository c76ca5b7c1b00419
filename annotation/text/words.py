"""Cut texts into words, a whole column at a time."""

import unicodedata
from collections.abc import Callable, Iterable

import polars as pl
import regex

from annotation.text.column import Texts, as_column
from annotation.text.entities import hashtag_key

LINK = r"(?:https?://|www\.|pic\.twitter\.com/)[!-~]*"

_HANDLE = r"(?-u:\B)@[a-z0-9_]+(?:[.-][a-z0-9_]+)*(?:@[a-z0-9.-]+)?|[a-z0-9._+-]+@[a-z0-9-]+(?:\.[a-z0-9-]+)+"
_CHARACTER_REFERENCE = r"&(?:amp;)*(?:amp|lt|gt|quot|apos|nbsp|#x?[0-9a-f]+);"
_EMOJI_MARK = r"[\u{fe00}-\u{fe0f}\u{20e3}]"
_HAN = r"[\p{Han}々]"
_KATAKANA = r"\p{Katakana}[\p{Katakana}ー]+"
_UNSPACED = r"[\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}&&[\p{L}\p{M}]]"
_LETTER = r"[\p{L}\p{N}--\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}ー]"
_WORD = rf"{_LETTER}(?:['\u{{200c}}\u{{200d}}]?{_LETTER}|\p{{M}})*"
_TOKEN = rf"#[\p{{L}}\p{{N}}_][\p{{L}}\p{{M}}\p{{N}}_]*|{_WORD}|{_HAN}+|{_KATAKANA}|{_UNSPACED}+"
_SHORTEST = 3
_LONGEST_UNSPACED = 6


def tokenise(texts: Iterable[str]) -> pl.DataFrame:
    """Columns `row` and `token`: each text's lower-case runs of letters, and its hashtags with their `#`.

    Links, handles, addresses, emoji and punctuation are left out.
    """
    text = (
        pl.col("text")
        .str.normalize("NFKC")
        # NFKC splits the Thai vowel "am" in two, and a dotted capital I would lower to two characters.
        .str.replace_many({"\u0e4d\u0e32": "\u0e33", "İ": "i"})
        .str.to_lowercase()
        .str.replace_all(r"’|&#0?39;|&apos;", "'")
        .str.replace_all(f"{LINK}|{_CHARACTER_REFERENCE}|{_EMOJI_MARK}", " ")
        .str.replace_all(_HANDLE, " ")
    )
    return (
        pl.LazyFrame({"text": as_column(texts)})
        .with_row_index("row")
        .select("row", token=text.str.extract_all(_TOKEN))
        .explode("token")
        .drop_nulls()
        .collect()
    )


def dictionary_cut(run: str) -> list[str]:
    """A run of Chinese, Japanese, Thai, Lao, Khmer or Burmese, cut between its words."""
    from icu4py.breakers import WordBreaker

    return list(WordBreaker(run, "und"))


def dictionary_words(run: str) -> list[str]:
    return [word for word in dictionary_cut(run) if len(word) > 1]


def with_words(tokens: pl.DataFrame, cut: Callable[[str], list[str]] = dictionary_words) -> pl.DataFrame:
    """A row for each `word` of each `token`: none if it is too short, several if its script has no spaces."""
    token = pl.col("token")
    word = token.str.strip_suffix("'s")
    shortest = pl.when(token.str.contains(r"^[\p{Hangul}\p{Katakana}]")).then(2).otherwise(_SHORTEST)
    is_run = token.str.contains(f"^(?:{_HAN}|{_UNSPACED})")
    spaced = tokens.filter(~is_run & (word.str.len_chars() >= shortest)).with_columns(word=word)
    runs = tokens.filter(is_run)
    pieces = pl.Series([" ".join(cut(run)) for run in runs["token"]], dtype=pl.String)
    cuts = runs.with_columns(word=pieces.str.split(" ")).explode("word").filter(pl.col("word") != "")
    return pl.concat([spaced, cuts])


def letter_groups(run: str) -> list[str]:
    """Overlapping pairs of Chinese characters, or triples of Thai letters: features that nobody need read."""
    width = 2 if regex.match(_HAN, run) else _SHORTEST
    letters: list[str] = []
    for character in run:
        if letters and unicodedata.category(character).startswith("M"):
            letters[-1] += character
        else:
            letters.append(character)
    if width == _SHORTEST and len(letters) <= _LONGEST_UNSPACED:
        return [run] if len(run) >= _SHORTEST else []
    return ["".join(letters[start : start + width]) for start in range(len(letters) - width + 1)]


def without_hashtags(texts: Iterable[str], hashtags: Iterable[str]) -> Texts:
    """The texts with some hashtags cut out, in whatever case. A longer tag that starts the same stays.

    The start of such a tag, where an ellipsis has cut it short, goes too.
    """
    hidden = set(map(hashtag_key, hashtags))
    starts = {tag[:length] for tag in hidden for length in range(1, len(tag))}
    tag = regex.compile(r"[#＃]([\p{L}\p{M}\p{N}_]+)(?=( ?…| ?\.{3}\s*$)?)")

    def cut(match: regex.Match[str]) -> str:
        name = hashtag_key(match[1])
        return "" if name in hidden or (match[2] and name in starts) else match[0]

    return Texts(tag.sub(cut, text) for text in texts)
