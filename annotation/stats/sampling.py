"""Probability samples of distinct texts, in which a text's chance goes by its number of copies."""

import numpy as np
import polars as pl
from numpy.typing import NDArray

from annotation.text.column import batches
from topicsite.errors import InputError

TEXT = pl.col("text").str.strip_chars()
"""Posts with the same value are copies of one text, which is coded once."""
LEAST_A_STRATUM = 2
"""With fewer, a stratum's variance cannot be estimated."""


def digests(texts: pl.Series) -> pl.Series:
    """A number that copies share, for use where `TEXT` would be a second copy of many posts. Store none.

    >>> digests(pl.Series(["a", " a\\n", "b"])).is_first_distinct().to_list()
    [True, False, True]
    """
    halves = (pl.col("text").hash(seed).cast(pl.UInt128) for seed in (1, 2))
    digest = next(halves) * pl.lit(2**64, pl.UInt128) + next(halves)
    parts = (batch.to_frame("text").select(TEXT).select(digest=digest) for batch in batches(texts))
    return pl.concat(parts, rechunk=True).to_series()


def distinct_texts(posts: pl.DataFrame) -> pl.DataFrame:
    """The first post of each `text`, with its number of `copies`."""
    first = posts.with_columns(TEXT).group_by("text", maintain_order=True)
    return first.agg(pl.all().first(), copies=pl.len())


def draw(
    texts: pl.DataFrame, size: int, chance: np.random.Generator, equal_strata: bool = False
) -> pl.DataFrame:
    """`size` rows of a frame with `copies` and `stratum`, in random order, each with its `probability`.

    This is Pareto sampling (Rosén 1997) within each stratum.
    """
    texts = texts.with_columns(lot=chance.random(len(texts)))
    places, drawn = _places(texts, size, equal_strata), []
    for (stratum,), own in texts.partition_by("stratum", as_dict=True).items():
        probability, lot = chances(own["copies"].to_numpy(), places[stratum]), own["lot"].to_numpy()
        rank = lot / (1 - lot) * (1 - probability) / probability
        drawn.append(own.with_columns(probability=probability)[np.argsort(rank)[: places[stratum]]])
    sample = pl.concat(drawn).drop("lot")
    # A fresh order, so that a text's place tells nothing of its stratum or its copies.
    return sample[chance.permutation(len(sample))]


def chances(copies: NDArray[np.integer], size: int) -> NDArray[np.float64]:
    """In proportion to the copies and `size` in all. A chance that would pass 1 is 1."""
    if size >= len(copies):
        return np.ones(len(copies))
    falling = np.sort(copies)[::-1].astype(np.float64)
    a_copy = (size - np.arange(size)) / np.cumsum(falling[::-1])[::-1][:size]
    certain = np.argmax(falling[:size] * a_copy < 1)
    return np.minimum(copies * a_copy[certain], 1)


def _places(texts: pl.DataFrame, size: int, equal_strata: bool) -> dict[str, int]:
    """Hand out `size` places to the strata by their posts, as Sainte-Laguë's rule hands out seats."""
    place, posts = pl.int_range(pl.len()).over("stratum"), pl.col("copies").sum().over("stratum")
    strata = texts["stratum"].n_unique()
    needed = texts.select((place < LEAST_A_STRATUM).sum()).item()
    if strata > 1 and size < needed:
        raise InputError(f"There are {strata:,} strata, which need a sample of at least {needed:,} posts.")
    turn = (
        pl.when(place < LEAST_A_STRATUM).then(-1).otherwise(place if equal_strata else (place + 0.5) / posts)
    )
    served = texts.select("stratum", turn=turn).sort("turn", "stratum").head(size)
    return dict(served["stratum"].value_counts().rows())
