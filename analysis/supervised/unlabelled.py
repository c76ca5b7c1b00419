"""The posts with no label that `linear` reads beside the labelled ones."""

import numpy as np
import polars as pl

from analysis.engine.classifiers.surroundings import MOST_POSTS


def unlabelled_beside(labelled: pl.DataFrame, others: pl.DataFrame) -> pl.DataFrame:
    """Some rows of `others`: the rest of the labelled posts' threads, then other threads drawn at random.

    Both have `row` and `group`. Drawing by row keeps the draw the same where a bundle gives new keys.
    """
    rng = np.random.default_rng(0)
    others = others.with_columns(lot=rng.random(len(others)))
    is_mate = pl.col("group").is_in(labelled["group"].implode())
    mates = others.filter(is_mate).bottom_k(MOST_POSTS, by="lot")
    # One huge thread or flood must not fill the sample.
    few = others.filter(~is_mate & (pl.col("lot").rank().over("group") <= MOST_POSTS // 100))
    drawn = few.bottom_k(MOST_POSTS, by=[pl.col("lot").first().over("group"), "lot"])
    return pl.concat([mates, drawn]).drop("lot").sort("row")
