"""What the posts of a topic or a theme show: a summary, samples, hashtags and people."""

from typing import Any

import numpy as np
import polars as pl

from analysis.runs.summaries import best_keys
from analysis.runs.topics import MergedTopic
from annotation.datasets.browsing import posts_by_key
from annotation.datasets.caching import cached_by_files
from annotation.datasets.categories import Categories, Category
from annotation.datasets.charts import name_tables
from annotation.datasets.keys import rows_of, rows_with
from annotation.datasets.models import Post, Version
from annotation.datasets.profile import commonest
from annotation.text.budget import within_budget
from annotation.text.copies import copy_column
from topicsite.exhibits.table import Table

TOP = 5
READ_FOR_BORDERLINE = 200


def summary_of(topic: MergedTopic, **settings: Any) -> list[Post]:
    """The few posts that stand for a topic. The settings are those of `summarise`."""
    return typical(topic.run.version, topic.topics.posts(topic), **settings)


def typical(version: Version, posts: pl.DataFrame, **settings: Any) -> list[Post]:
    return posts_by_key(version, best_keys(version, posts["key"], **settings))


def drawn(version: Version, posts: pl.DataFrame, count: int, seed: int) -> list[Post]:
    """Each post is as likely as any other, copies too."""
    places = np.random.default_rng(seed).choice(len(posts), min(count, len(posts)), replace=False)
    return posts_by_key(version, posts["key"].gather(places))


def borderline(version: Version, posts: pl.DataFrame, count: int) -> list[Post]:
    """Those held least firmly, one of each wording."""
    keys = posts.bottom_k(READ_FOR_BORDERLINE, by=["confidence", "key"]).sort("confidence", "key")["key"]
    texts = within_budget(version.frame["text"].gather(rows_of(version, keys)))
    wordings = copy_column(texts)
    return posts_by_key(version, keys.filter(wordings.is_first_distinct()).head(count))


def top_lists(categories: Categories[Any], category: Category) -> list[Table]:
    circular = " People were an input of this method, so some of this is by construction."
    counts = _commonest(categories, categories.version, category.number)
    return name_tables(
        counts, categories.url(category), "{}", circular if "people" in categories.inputs else ""
    )


@cached_by_files(256)
def _commonest(
    categories: Categories[Any], version: Version, number: int
) -> dict[str, list[tuple[Any, ...]]]:
    rows = rows_with(version, categories.posts(categories.get(number))["key"])
    posts = version.frame.select("hashtags", "author", "mentions")[rows]
    return {
        "hashtags": commonest(posts["hashtags"].list.unique().explode(), TOP),
        "authors": commonest(posts["author"].str.to_lowercase(), TOP),
        "mentions": commonest(posts["mentions"].list.unique().explode(), TOP),
    }
