"""What is said of topics, whichever method found them: their names and how far to trust them."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np
import polars as pl
from numpy.typing import NDArray

from analysis.engine.corpus import Corpus
from analysis.engine.features import Features
from analysis.engine.naming import names_of
from analysis.engine.result import TopicResult, Trust


def described(
    result: TopicResult, corpus: Corpus, features: Features, stability: Iterable[float] | None = None
) -> TopicResult:
    """The result with names for its topics and themes, and each topic's `Trust`."""
    names, theme_names = names_of(corpus, result.topics, result.themes, features.left_out)
    authors = pl.Series(corpus.authors, dtype=pl.String).str.to_lowercase().replace("", None)
    columns = authors, pl.Series(corpus.copies())
    shares = (_commonest_share(result.topics, each, len(names)) for each in columns)
    measured = np.full(len(names), np.nan) if stability is None else stability
    stable = [None if np.isnan(each) else round(float(each), 3) for each in measured]
    trust = [Trust(*each) for each in zip(stable, *shares, strict=True)]
    return replace(result, names=names, theme_names=theme_names, trust=trust)


def _commonest_share(topics: NDArray[np.int32], values: pl.Series, count: int) -> list[float]:
    """For each topic, the share of its posts that have its commonest value."""
    counts = pl.DataFrame({"topic": topics, "value": values}).drop_nulls().group_by("topic", "value").len()
    most = np.zeros(count + 1)
    np.maximum.at(most, counts["topic"].to_numpy(), counts["len"].to_numpy())
    return (most[:-1] / np.bincount(topics[topics >= 0], minlength=count).clip(1)).round(3).tolist()
