"""Full-text search over a snapshot, so that it means the same on every database.

Case and accents are ignored. `query` reads the search; this finds its posts.
"""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import reduce

import numpy as np
import polars as pl
from numpy.typing import NDArray

from annotation.datasets.layers import Index
from annotation.datasets.query import WORD, AllOf, AnyOf, Comparison, Not, Part, Query
from annotation.text import entities
from annotation.text.column import spans_of

PREFIXES = {"hashtags": "#", "mentions": "@", "author": "from:", "language": "lang:"}
SIGNS = {"#": ("[#＃]", entities.hashtags), "@": ("[@＠]", entities.mentions)}
LONGEST_ENDING = 10
THREADS = 2

Mask = NDArray[np.bool_]
Rows = NDArray[np.integer]


def build_index(posts: pl.DataFrame) -> pl.DataFrame:
    """Each token, in order, with the `row` and `place` of its uses. A post's words have successive places."""
    numbered = posts.with_row_index("row")
    with ThreadPoolExecutor(THREADS) as pool:
        parts = list(pool.map(_index_of_batch, (numbered[span] for span in spans_of(posts["text"]))))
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

    words = rows_by(pl.col("text").str.extract_all(WORD), folded(pl.col("token")))
    names = [
        rows_by(pl.col(column), prefix + _handle(pl.col("token"))) for column, prefix in PREFIXES.items()
    ]
    return pl.concat([words, *names]).drop_nulls("token").sort("token")


def matching(search: Query, texts: pl.Series, index: Index, compare: Callable[[Comparison], Mask]) -> Mask:
    """Which of a version's posts match, given their `texts`, its index and a way to its columns."""

    def mask_of(query: Query) -> Mask:
        match query:
            case Comparison():
                return compare(query)
            case Not(inner):
                return ~mask_of(inner)
            case AllOf(inner):
                return reduce(np.logical_and, map(mask_of, inner), np.ones(len(texts), bool))
            case AnyOf(inner):
                return reduce(np.logical_or, map(mask_of, inner))
        mask = np.zeros(len(texts), bool)
        if query.field:
            mask[_listing(query, index)] = True
        else:
            mask[_with_words(query, len(texts), index)] = True
        if query.field in SIGNS:
            rows = np.unique(_with_words(query, len(texts), index))
            mask[_writing(query, rows[~mask[rows]], texts)] = True
        return mask

    return mask_of(search)


def rows_about(handles: list[str], index: Index) -> NDArray[np.uint32]:
    """The posts by these accounts or naming them, in order, whatever the case and accents."""
    names = pl.select(_handle(pl.lit(pl.Series(handles)))).to_series()
    uses = [index.uses(PREFIXES[column] + name) for column in ("author", "mentions") for name in names]
    return np.unique(pl.concat(uses)["row"].to_numpy())


def words_of(text: str) -> list[str]:
    return pl.select(pl.lit(text).str.extract_all(WORD).list.eval(folded(pl.element()))).item().to_list()


def _with_words(part: Part, post_count: int, index: Index) -> Rows:
    if not (words := words_of(part.text)):
        return np.empty(0, int)
    *leading, last = words
    uses = [*(index.uses(word) for word in leading), index.uses(last, part.is_prefix)]
    return _in_succession(uses, post_count) if leading else uses[0]["row"].to_numpy()


def _listing(part: Part, index: Index) -> Rows:
    """The posts that have this author or language, or list this hashtag or mention."""
    prefix = part.field.removeprefix("listed:")
    # Of the punctuation after it, a name keeps as much as any post's does: `from:[deleted],`.
    for length in range(min(len(part.ending), LONGEST_ENDING), -1, -1):
        uses = index.uses(prefix + _name(part.text + part.ending[:length]), part.is_prefix)
        if len(uses):
            break
    return uses["row"].to_numpy()


def _writing(part: Part, rows: Rows, texts: pl.Series) -> Rows:
    """Those of the rows whose text has this hashtag or mention.

    A post does not list a name that stands before an ellipsis, since it may have been cut short.
    """
    sign, names_in = SIGNS[part.field]
    # In `@name's` the mention is `name`; the rest was matched as words.
    whole, wanted = _name(part.text), _name(next(iter(names_in(part.field + part.text)), ""))
    if not wanted:
        return rows[:0]
    posts = pl.DataFrame({"row": rows, "text": texts.gather(rows)})
    signed = folded(pl.col("text").str.extract_all(rf"{sign}[\w.@-]+").list.join(" "))
    likely = posts.filter(signed.str.contains(part.field + wanted, literal=True))
    plain = likely.with_columns(pl.col("text").str.replace_all("…", " ").str.replace_all("@+", "@"))
    written = [(row, name) for row, text in plain.rows() for name in names_in(text)]
    names = pl.DataFrame(written, {"row": pl.Int64, "name": pl.String}, orient="row")
    name = folded(pl.col("name"))
    is_wanted = name.str.starts_with(wanted) if part.is_prefix and wanted == whole else name == wanted
    return names.filter(is_wanted)["row"].to_numpy()


def _name(written: str) -> str:
    return pl.select(_handle(pl.lit(written))).item()


def _in_succession(uses: list[pl.DataFrame], post_count: int) -> NDArray[np.int64]:
    """The rows in which each of these words follows the one before."""
    ends = _positions(uses[0], np.ones(post_count, bool))
    for word in uses[1:]:
        is_open = np.zeros(post_count, bool)
        is_open[ends >> 32] = True
        ends = np.intersect1d(ends + 1, _positions(word, is_open), assume_unique=True)
    return ends >> 32


def _positions(uses: pl.DataFrame, is_wanted: Mask) -> NDArray[np.int64]:
    rows = uses["row"].to_numpy()
    kept = is_wanted[rows]
    return rows[kept].astype(np.int64) << 32 | uses["place"].to_numpy()[kept]


def folded(text: pl.Expr) -> pl.Expr:
    bare = text.str.normalize("NFKD").str.replace_all("[\u0300-\u036f]", "").str.normalize("NFC")
    return bare.str.to_lowercase().str.replace_many(["ς", "ß"], ["σ", "ss"])


def _handle(name: pl.Expr) -> pl.Expr:
    return folded(name).str.strip_chars_start("@")
