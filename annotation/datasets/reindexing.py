"""The search index of a layer of posts, from that of a layer which differs in a few."""

import polars as pl

from annotation.datasets.search import PREFIXES, build_index

TOKENS_AT_ONCE = 50_000


def patched(index: pl.LazyFrame, before: pl.DataFrame, posts: pl.DataFrame) -> pl.DataFrame:
    """It finds what `build_index(posts)` would. `index` is that of the posts `before`."""
    rows = _rows_now(before, posts)
    changed = pl.repeat(True, len(posts), eager=True).scatter(rows.drop_nulls(), False).arg_true()
    fresh, parts = _renumbered(build_index(posts[changed]), changed), []
    for start in range(0, index.select(pl.len()).collect().item(), TOKENS_AT_ONCE):
        some = index.slice(start, TOKENS_AT_ONCE).collect()
        cut = fresh["token"].search_sorted(some["token"][-1], side="right")
        both, fresh = pl.concat([_renumbered(some, rows), fresh[:cut]]), fresh[cut:]
        parts.append(both.group_by("token").agg(pl.col("row", "place").explode()).sort("token"))
    whole = pl.concat([*parts, fresh])
    return whole.with_columns(repacked(whole.select("token")))


def repacked(frame: pl.DataFrame) -> pl.DataFrame:
    """A filtered frame still has the dropped strings in its buffers. Arrow's old layout shares none."""
    return pl.read_ipc(frame.write_ipc(None, compat_level=pl.CompatLevel.oldest()).getvalue())


def _rows_now(before: pl.DataFrame, posts: pl.DataFrame) -> pl.Series:
    """For each earlier row, its row among the posts, or null if it has gone or changed."""
    alone = posts.select("key").with_row_index("row").filter(pl.col("key").is_unique())
    keys = before.select(pl.when(pl.col("key").is_unique()).then("key"))
    rows = keys.join(alone, on="key", how="left", maintain_order="left")["row"]
    is_same = [before[name].eq_missing(posts[name].gather(rows)) for name in ("text", *PREFIXES)]
    return pl.select(pl.when(pl.all_horizontal(is_same)).then(rows)).to_series()


def _renumbered(index: pl.DataFrame, rows: pl.Series) -> pl.DataFrame:
    uses = index.select("row", "place").with_row_index("entry").explode("row", "place")
    kept = uses.with_columns(row=rows.gather(uses["row"])).drop_nulls("row").set_sorted("entry")
    entries = kept.group_by("entry", maintain_order=True).agg("row", "place")
    return entries.select(index["token"].gather(entries["entry"]), "row", "place")
