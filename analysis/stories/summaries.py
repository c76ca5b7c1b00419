"""The few posts that stand for any set of a dataset's posts."""

from functools import lru_cache
from typing import Any

import polars as pl

from analysis.runs.topic_posts import summary_keys
from annotation.datasets.models import Version


def posts_with(version: Version, keys: pl.Series) -> pl.DataFrame:
    """Those rows of the version's frame, oldest first."""
    return version.frame.filter(pl.col("key").is_in(keys.implode()))


def best_keys(version: Version, keys: pl.Series, **settings: Any) -> list[int]:
    """The settings are those of `summarise`. Only the posts that it would read are fetched."""
    from analysis.engine.summaries import sample

    rows = version.frame["key"].is_in(keys.implode()).arg_true()
    return _best(version, version.posts_file, tuple(rows.gather(sample(len(rows)))), **settings)


# `_file` is in the key because an erasure gives a version another one.
@lru_cache(maxsize=64)
def _best(version: Version, _file: str, rows: tuple[int, ...], **settings: Any) -> list[int]:
    return summary_keys(version.frame[list(rows)], **settings) if rows else []
