"""What a gold set that is a probability sample says about the posts that it was drawn from."""

import polars as pl

from annotation.datasets.caching import cached_by_files
from annotation.datasets.exclusions import Excluded
from annotation.datasets.selection import Selection
from annotation.gold.models import GoldSet
from annotation.stats.sampling import digests
from annotation.stats.shares import Sample, Shares, estimate_shares


@cached_by_files(16)
def estimated_shares(gold: GoldSet, drawn_from: Selection, excluded: Excluded) -> Shares | None:
    """In the order of its labels. None if it has too few texts. What is `excluded` by now does not count."""
    first_copy = pl.col("key").min().over("digest", pl.col("asked").is_null())
    posts = (
        drawn_from.among(gold.version.frame.select("key", digests(gold.version.frame["text"])))
        .join(gold.frame, on="key", how="left")
        .with_columns(text=pl.coalesce("asked", first_copy).rank("dense") - 1)
        .with_columns(copies=pl.len().over("text"))
    )
    coded = posts.drop_nulls("label").unique("text").sort("text")
    columns = coded.select(
        "text",
        pl.col("label").replace_strict({label: place for place, label in enumerate(gold.labels)}),
        "copies",
        "probability",
        pl.col("stratum").rank("dense") - 1,
    )
    sample = Sample(*(column.to_numpy() for column in columns))
    return estimate_shares(excluded.without(posts)["text"].to_numpy(), None, len(gold.labels), sample)
