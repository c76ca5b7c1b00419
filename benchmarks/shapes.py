"""Real posts in the shapes that strain a site: many, long or wide. The size is the number of posts."""

import numpy as np
import polars as pl

from benchmarks import corpora

LONG_CHARACTERS = 50_000
WIDE_COLUMNS = 2000


def short(size: int) -> pl.DataFrame:
    """Every so-many-th post, so that each size has the same span of time and the same labels."""
    posts = corpora.frame("scale_500k")
    return posts.gather_every(len(posts) // size)


def long(size: int) -> pl.DataFrame:
    """Each post goes on with those that follow it."""
    texts = corpora.frame("scale_500k")["text"].fill_null("")
    starts = np.arange(size) * ((len(texts) - 1000) // size)
    joined = [texts.slice(start, 1000).str.join(" ").item()[:LONG_CHARACTERS] for start in starts]
    return short(size).head(size).with_columns(text=pl.Series(joined))


def wide(size: int) -> pl.DataFrame:
    """Further columns of numbers and of words, in turn."""
    posts, chance = short(size).head(size), np.random.default_rng(0)
    words = pl.Series(["agree", "disagree", "neither", "no answer"])
    return posts.with_columns(
        (words.gather(cells % 4) if place % 2 else pl.Series(cells)).alias(f"item {place}")
        for place, cells in enumerate(chance.integers(1000, size=(WIDE_COLUMNS - posts.width, size)))
    )


SHAPES = {"short": short, "long": long, "wide": wide}
