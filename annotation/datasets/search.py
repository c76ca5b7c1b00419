"""Full-text search over a snapshot, so that it means the same on every database.

A query's parts must all match: `word`, `prefix*`, `"a phrase"`, `#hashtag`, `@mention`, `from:author`,
`lang:en`. `-part` excludes, and `OR` joins two parts. Case and accents are ignored.
"""

import re
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import polars as pl
from numpy.typing import NDArray

from topicsite.errors import InputError

# Scripts that are written without spaces are indexed by the character and matched as phrases.
UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}ー"
WORD = rf"[{UNSPACED}][\p{{M}}ﾞﾟ]*|\p{{Extended_Pictographic}}|[\w&&[^{UNSPACED}\u{{200d}}\u{{fe0f}}]]+"
PREFIXES = {"hashtags": "#", "mentions": "@", "author": "from:", "language": "lang:"}
PART = re.compile(r'(-?)((?:from:)?"[^"]*"?\*?|\S+)')
MOST_PARTS = 50
BATCH = 25_000
THREADS = 4

Mask = NDArray[np.bool_]


def build_index(posts: pl.DataFrame) -> pl.DataFrame:
    """Each token, in order, with the rows that hold it."""
    numbered = posts.with_row_index("row")
    with ThreadPoolExecutor(THREADS) as pool:
        parts = list(pool.map(_index_of_batch, list(numbered.iter_slices(BATCH)) or [numbered]))
    return pl.concat(parts).group_by("token").agg(pl.col("row").explode()).sort("token")


def _index_of_batch(posts: pl.DataFrame) -> pl.DataFrame:
    def rows_by(written: pl.Expr, token: pl.Expr) -> pl.DataFrame:
        pairs = posts.select("row", token=written)
        if pairs.schema["token"] == pl.List:
            pairs = pairs.explode("token")
        # Folding is slow, so each spelling is folded once and not each use of it.
        return pairs.group_by("token").agg("row").with_columns(token=token)

    words = rows_by(pl.col("text").str.extract_all(WORD), _folded(pl.col("token")))
    names = [
        rows_by(pl.col(column), prefix + _handle(pl.col("token"))) for column, prefix in PREFIXES.items()
    ]
    return pl.concat([words, *names])


def matching(query: str, posts: pl.DataFrame, index: pl.DataFrame) -> Mask:
    parts = PART.findall(re.sub("[“”„]", '"', query))
    if len(parts) > MOST_PARTS:
        raise InputError(f"A search can have at most {MOST_PARTS} parts.")
    required: list[Mask] = []
    joins = False
    for place, (minus, part) in enumerate(parts):
        if part == "OR" and 0 < place < len(parts) - 1:
            joins = True
            continue
        mask = _part(part, posts, index)
        if mask is not None:
            mask = ~mask if minus else mask
            required.append(required.pop() | mask if joins and required else mask)
        joins = False
    if parts and not required:
        raise InputError("The search holds no word. Punctuation is not searched.")
    return np.logical_and.reduce([np.ones(len(posts), bool), *required])


def _part(part: str, posts: pl.DataFrame, index: pl.DataFrame) -> Mask | None:
    is_prefix = part.endswith("*")
    part = part.rstrip("*")
    for prefix in PREFIXES.values():
        if part.lower().startswith(prefix) and (name := part[len(prefix) :].strip('"')):
            token = prefix + pl.select(_handle(pl.lit(name))).item()
            return _holding(token, is_prefix, index, len(posts))
    words = pl.select(_words(pl.lit(part))).item().to_list()
    if not words:
        return None
    mask = _holding(words[-1], is_prefix, index, len(posts))
    for word in words[:-1]:
        mask &= _holding(word, False, index, len(posts))
    if len(words) > 1:
        rows = np.flatnonzero(mask)
        spaced = " " + _words(pl.col("text")).list.join(" ") + " "
        phrase = " " + " ".join(words) + ("" if is_prefix else " ")
        mask[rows] = posts.select("text")[rows].select(spaced.str.contains(phrase, literal=True)).to_series()
    return mask


def _holding(token: str, is_prefix: bool, index: pl.DataFrame, post_count: int) -> Mask:
    start = index["token"].search_sorted(token)
    end = index["token"].search_sorted(token + "\U0010ffff" if is_prefix else token, side="right")
    mask = np.zeros(post_count, bool)
    mask[index["row"][start:end].explode().to_numpy()] = True
    return mask


def _folded(text: pl.Expr) -> pl.Expr:
    bare = text.str.normalize("NFKD").str.replace_all("[\u0300-\u036f]", "").str.normalize("NFC")
    return bare.str.to_lowercase().str.replace_many(["ς", "ß"], ["σ", "ss"])


def _words(text: pl.Expr) -> pl.Expr:
    return text.str.extract_all(WORD).list.eval(_folded(pl.element()))


def _handle(name: pl.Expr) -> pl.Expr:
    return _folded(name).str.strip_prefix("@")
