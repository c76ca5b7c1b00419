"""What one topic's posts show: a summary, hashtags and people."""

from typing import Any

import polars as pl

from analysis.runs.models import Run
from analysis.runs.results import fitted
from analysis.runs.summaries import best_keys
from analysis.runs.topics import MergedTopic
from annotation.datasets.browsing import posts_by_key
from annotation.datasets.caching import cached_by_files
from annotation.datasets.charts import name_tables
from annotation.datasets.keys import rows_with
from annotation.datasets.models import Post, Version
from annotation.datasets.profile import commonest
from topicsite.exhibits.table import Table

TOP = 8


def summary_of(topic: MergedTopic, **settings: Any) -> list[Post]:
    """The few posts that stand for a topic. The settings are those of `summarise`."""
    keys = _keys(topic.run, topic.fitted_numbers)
    return posts_by_key(topic.run.version, best_keys(topic.run.version, keys, **settings))


def top_lists(topic: MergedTopic) -> list[Table]:
    run, circular = topic.run, " People were an input of this method, so some of this is by construction."
    note = circular if "people" in run.inputs else ""
    counts = _commonest(run, run.version, topic.fitted_numbers)
    return name_tables(counts, run.posts_url(topic=topic.number), "{}", note)


def _keys(run: Run, numbers: tuple[int, ...]) -> pl.Series:
    return fitted(run.file).filter(pl.col("topic").is_in(numbers))["key"]


@cached_by_files(256)
def _commonest(run: Run, version: Version, numbers: tuple[int, ...]) -> dict[str, list[tuple[Any, ...]]]:
    posts = version.frame.select("hashtags", "author", "mentions")[rows_with(version, _keys(run, numbers))]
    return {
        "hashtags": commonest(posts["hashtags"].list.unique().explode(), TOP),
        "authors": commonest(posts["author"].str.to_lowercase(), TOP),
        "mentions": commonest(posts["mentions"].list.unique().explode(), TOP),
    }
