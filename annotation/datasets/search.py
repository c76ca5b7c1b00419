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
THREADS = 2

Mask = NDArray[np.bool_]


def build_index(posts: pl.DataFrame) -> pl.DataFrame:
    """Each token, in order, with the `row` and `place` of its uses. A post's words have successive places."""
    numbered = posts.with_row_index("row")
    with ThreadPoolExecutor(THREADS) as pool:
        parts = list(pool.map(_index_of_batch, list(numbered.iter_slices(BATCH)) or [numbered]))
    # A range of tokens at a time: merging them all at once would hold four copies of the index.
    ends = [*parts[0]["token"].gather_every(len(parts[0]) // len(parts) + 1)[1:], "\U0010ffff"]
    merged = []
    for end in ends:
        cuts = [part["token"].search_sorted(end) for part in parts]
        some = pl.concat(part[:cut] for part, cut in zip(parts, cuts, strict=True))
        parts = [part[cut:] for part, cut in zip(parts, cuts, strict=True)]
        merged.append(some.group_by("token").agg(pl.col("row", "place").explode()).sort("token"))
    return pl.concat(merged)


def _index_of_batch(posts: pl.DataFrame) -> pl.DataFrame:
    def rows_by(written: pl.Expr, token: pl.Expr) -> pl.DataFrame:
        pairs = posts.select("row", token=written)
        if pairs.schema["token"] == pl.List:
            pairs = pairs.explode("token")
        # Folding is slow, so each spelling is folded once and not each use of it.
        return pairs.with_row_index("place").group_by("token").agg("row", "place").with_columns(token=token)

    words = rows_by(pl.col("text").str.extract_all(WORD), _folded(pl.col("token")))
    names = [
        rows_by(pl.col(column), prefix + _handle(pl.col("token"))) for column, prefix in PREFIXES.items()
    ]
    return pl.concat([words, *names]).drop_nulls("token").sort("token")


def matching(query: str, post_count: int, index: pl.DataFrame) -> Mask:
    parts = PART.findall(re.sub("[“”„]", '"', query))
    if len(parts) > MOST_PARTS:
        raise InputError(f"A search can have at most {MOST_PARTS} parts.")
    required: list[Mask] = []
    joins = False
    for place, (minus, part) in enumerate(parts):
        if part == "OR" and 0 < place < len(parts) - 1:
            joins = True
            continue
        mask = _part(part, post_count, index)
        if mask is not None:
            mask = ~mask if minus else mask
            required.append(required.pop() | mask if joins and required else mask)
        joins = False
    if parts and not required:
        raise InputError("The search holds no word. Punctuation is not searched.")
    return np.logical_and.reduce([np.ones(post_count, bool), *required])


def rows_about(handles: list[str], index: pl.DataFrame) -> NDArray[np.uint32]:
    """The posts by these accounts or naming them, in order, whatever the case and accents."""
    names = pl.select(_handle(pl.lit(pl.Series(handles)))).to_series()
    uses = [_uses(PREFIXES[column] + name, index) for column in ("author", "mentions") for name in names]
    return np.unique(_numbers(pl.concat(uses), "row"))


def _part(part: str, post_count: int, index: pl.DataFrame) -> Mask | None:
    if not (tokens := _tokens(part.rstrip("*"))):
        return None
    *leading, last = tokens
    uses = [*(_uses(token, index) for token in leading), _uses(last, index, is_prefix=part.endswith("*"))]
    mask = np.zeros(post_count, bool)
    mask[_in_succession(uses, post_count) if leading else _numbers(uses[0], "row")] = True
    return mask


def _tokens(part: str) -> list[str]:
    for prefix in PREFIXES.values():
        if part.lower().startswith(prefix) and (name := part[len(prefix) :].strip('"')):
            return [prefix + pl.select(_handle(pl.lit(name))).item()]
    return pl.select(pl.lit(part).str.extract_all(WORD).list.eval(_folded(pl.element()))).item().to_list()


def _uses(token: str, index: pl.DataFrame, is_prefix: bool = False) -> pl.DataFrame:
    start = index["token"].search_sorted(token)
    end = index["token"].search_sorted(token + "\U0010ffff" if is_prefix else token, side="right")
    return index[start:end]


def _numbers(uses: pl.DataFrame, column: str) -> NDArray[np.uint32]:
    return uses[column].explode().to_numpy()


def _in_succession(uses: list[pl.DataFrame], post_count: int) -> NDArray[np.int64]:
    """The rows in which each of these words follows the one before."""
    ends = _positions(uses[0], np.ones(post_count, bool))
    for word in uses[1:]:
        is_open = np.zeros(post_count, bool)
        is_open[ends >> 32] = True
        ends = np.intersect1d(ends + 1, _positions(word, is_open), assume_unique=True)
    return ends >> 32


def _positions(uses: pl.DataFrame, is_wanted: Mask) -> NDArray[np.int64]:
    rows = _numbers(uses, "row")
    kept = is_wanted[rows]
    return rows[kept].astype(np.int64) << 32 | _numbers(uses, "place")[kept]


def _folded(text: pl.Expr) -> pl.Expr:
    bare = text.str.normalize("NFKD").str.replace_all("[\u0300-\u036f]", "").str.normalize("NFC")
    return bare.str.to_lowercase().str.replace_many(["ς", "ß"], ["σ", "ss"])


def _handle(name: pl.Expr) -> pl.Expr:
    return _folded(name).str.strip_chars_start("@")
