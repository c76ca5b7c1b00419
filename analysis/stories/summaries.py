"""The few posts that stand for any set of a dataset's posts."""

from functools import lru_cache
from typing import TYPE_CHECKING, Any

import polars as pl

from analysis.runs.corpora import unlabelled
from annotation.datasets.models import Version

if TYPE_CHECKING:
    from analysis.engine.corpus import Corpus


def posts_with(version: Version, keys: pl.Series) -> pl.DataFrame:
    """Those rows of the version's frame, oldest first."""
    return version.frame.filter(pl.col("key").is_in(keys.implode()))


def best_keys(version: Version, keys: pl.Series, **settings: Any) -> list[int]:
    """The settings are those of `summarise`. Only the posts that it would read are fetched."""
    from analysis.engine.summaries import sample, summarise

    rows = version.frame["key"].is_in(keys.implode()).arg_true()
    if rows.is_empty():
        return []
    rows = rows.gather(sample(len(rows)))
    best = summarise(_corpus(version, version.posts_file, tuple(rows)), **settings)
    return version.frame["key"].gather(rows.gather(best)).to_list()


# A corpus keeps its terms, which are most of the work, for the next selector or page.
# `_file` is in the key because an erasure gives a version another one.
@lru_cache(maxsize=8)
def _corpus(version: Version, _file: str, rows: tuple[int, ...]) -> "Corpus":
    return unlabelled(version.frame[list(rows)])
