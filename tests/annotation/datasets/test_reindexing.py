import random

import polars as pl

from annotation.datasets import reindexing, snapshot, storing
from annotation.datasets.search import build_index
from annotation.formats.record import Post


def uses(index):
    """With each word's place in its own post."""
    flat = index.explode("row", "place")
    is_word = ~pl.col("token").str.contains("[#@:]")
    return sorted(
        flat.with_columns(pl.when(is_word).then(pl.col("place").rank().over("row", is_word))).rows()
    )


def test_a_patched_index_is_as_one_built_anew_and_keeps_no_lost_word(monkeypatch):
    monkeypatch.setattr(reindexing, "TOKENS_AT_ONCE", 7)
    chance, words = random.Random(0), [f"longenoughword{number}" for number in range(40)]

    def post(key, *more):
        text = " ".join([*chance.choices(words, k=5), *more])
        return storing.as_row(1, 1, Post(str(key), text, author=chance.choice("ab"), hashtags=more))

    rows = {key: post(key, *["longenoughsecret"] * (key < 4)) for key in range(30)}
    before = snapshot.framed(list(rows.values()), list(rows))
    rows = {key: row for key, row in rows.items() if key % 3} | {1: post(1, "aaa"), 2: post(2, "zzz")}
    for after in (snapshot.framed(list(rows.values()), list(rows)), before.clear()):
        after = pl.concat([after, snapshot.removals([99])])
        patched = reindexing.patched(build_index(before).lazy(), before, after)
        assert uses(patched) == uses(build_index(after))
        assert patched["token"].is_sorted()
        assert patched["token"].is_unique().all()
        assert b"secret" not in patched.write_ipc(None).getvalue()
