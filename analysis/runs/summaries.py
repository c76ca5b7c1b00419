"""The few posts that stand for any set of a dataset's posts."""

from functools import lru_cache
from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl

from analysis.runs.corpora import unlabelled
from annotation.datasets.keys import rows_with
from annotation.datasets.models import Version
from topicsite import files

if TYPE_CHECKING:
    from analysis.engine.corpus import Corpus


def best_keys(version: Version, keys: pl.Series, **settings: Any) -> list[int]:
    """The settings are those of `summarise`. Only the posts that it would read are fetched."""
    from analysis.engine.summaries import sample

    rows = rows_with(version, keys)
    return _best_keys(version.posts_file, rows[sample(len(rows))].tobytes(), **settings) if len(rows) else []


@lru_cache(maxsize=512)
def _best_keys(posts_file: str, rows: bytes, **settings: Any) -> list[int]:
    from analysis.engine.summaries import summarise

    keys, corpus = _sampled(posts_file, rows)
    return keys.gather(summarise(corpus, **settings)).to_list()


# A corpus keeps its terms, which are most of the work, for the next selector.
@lru_cache(maxsize=8)
def _sampled(posts_file: str, rows: bytes) -> tuple[pl.Series, "Corpus"]:
    posts = files.load_frame(posts_file)[np.frombuffer(rows, np.intp)]
    return posts["key"], unlabelled(posts)
