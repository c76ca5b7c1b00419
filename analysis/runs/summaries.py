"""The few posts that stand for any set of a dataset's posts."""

from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl

from analysis.runs.corpora import beginnings
from annotation.datasets.caching import cached_by_files
from annotation.datasets.keys import rows_with
from annotation.datasets.models import Version
from annotation.text.budget import within_budget

if TYPE_CHECKING:
    from analysis.engine.corpus import Corpus


def best_keys(version: Version, keys: pl.Series, **settings: Any) -> list[int]:
    """The settings are those of `summarise`. Only the posts that it would read are fetched."""
    from analysis.engine.summaries import sample

    rows = rows_with(version, keys)
    return _best_keys(version, rows[sample(len(rows))].tobytes(), **settings) if len(rows) else []


@cached_by_files(512)
def _best_keys(version: Version, rows: bytes, **settings: Any) -> list[int]:
    from analysis.engine.summaries import summarise

    keys, corpus = _sampled(version, rows)
    return keys.gather(summarise(corpus, **settings)).to_list()


# A corpus keeps its terms, which are most of the work, for the next selector.
@cached_by_files(4)
def _sampled(version: Version, rows: bytes) -> tuple[pl.Series, "Corpus"]:
    posts = version.frame[np.frombuffer(rows, np.intp)]
    return posts["key"], beginnings(posts, within_budget(posts["text"]))
