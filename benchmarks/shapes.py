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


def distinct(size: int) -> pl.DataFrame:
    """Up to four million: the posts again and again, by other people, each with two more words of its own."""
    rounds = -(-size // 500_000)
    posts, names = short(size // rounds), pl.col("id", "author", "reply_to", "retweet_of")
    found = posts["text"].head(50_000).str.extract_all(r"\b[a-z]{6,}\b").explode().drop_nulls()
    words = found.unique(maintain_order=True).head(2000)
    posts = pl.concat(posts.with_columns(names + "_" * round_) for round_ in range(rounds)).head(size)
    pairs = np.divmod(np.random.default_rng(0).permutation(len(words) ** 2)[: len(posts)], len(words))
    added = " " + words.gather(pairs[0]) + " " + words.gather(pairs[1])
    return posts.with_columns(pl.col("text").fill_null("") + added)


def long(size: int, characters: int = LONG_CHARACTERS) -> pl.DataFrame:
    """Each post goes on with those that follow it."""
    texts = corpora.frame("scale_500k")["text"].fill_null("")
    starts = np.arange(size) * ((len(texts) - 1000) // size)
    joined = [texts.slice(start, characters // 50).str.join(" ").item()[:characters] for start in starts]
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
