"""What a dataset's page shows, worked out once when a version is made."""

from typing import Any

import polars as pl

from annotation.datasets.timeline import binned, width_for

TOP = 12
MOST_BINS = 150
MOST_LANGUAGES = 25
LINKS = {"reply": "reply_to", "retweet": "retweet_of", "quote": "quote_of"}


def is_of_kind(kind: str) -> pl.Expr:
    """For a key of `LINKS`. An “RT @name:” is a retweet, whether or not its original is known."""
    has_link = pl.col(LINKS[kind]) != ""
    return has_link | pl.col("text").str.starts_with("RT @") if kind == "retweet" else has_link


def resolves(column: str) -> pl.Expr:
    return pl.col(column).is_in(pl.col("id").implode())


def profile_of(posts: pl.DataFrame) -> dict[str, Any]:
    authors = posts["author"].str.to_lowercase()
    return {
        "timeline": _timeline(posts),
        "undated": posts["created_at"].null_count(),
        "author_count": authors.filter(authors != "").n_unique(),
        "labelled": int((posts["label"] != "").sum()),
        "authors": commonest(authors, TOP),
        "hashtags": commonest(posts["hashtags"].list.unique().explode(), TOP),
        "mentions": commonest(posts["mentions"].list.unique().explode(), TOP),
        "languages": commonest(posts["language"], MOST_LANGUAGES),
        "links": _links(posts),
    }


def commonest(values: pl.Series, most: int | None = None) -> list[tuple[Any, ...]]:
    counts = values.filter(values != "").rename("value").value_counts()
    if most is not None:
        counts = counts.top_k(most, by=["count", "value"], reverse=[False, True])
    return counts.sort(["count", "value"], descending=[True, False]).rows()


def _links(posts: pl.DataFrame) -> dict[str, dict[str, int]]:
    links = posts.select(**LINKS).unpivot(variable_name="kind").filter(pl.col("value") != "")
    found = links.filter(pl.col("value").is_in(posts["id"].implode()))["kind"]
    return {
        kind: {"count": posts.select(is_of_kind(kind).sum()).item(), "found": int((found == kind).sum())}
        for kind in LINKS
    }


def _timeline(posts: pl.DataFrame) -> dict[str, Any] | None:
    dated = posts.select("created_at").drop_nulls()
    if dated.is_empty():
        return None
    width = width_for(dated["created_at"], MOST_BINS)
    bins = dated.group_by(binned(width)).len().sort("start")
    return {
        "width": width,
        "first": dated["created_at"][0].isoformat(),
        "last": dated["created_at"][-1].isoformat(),
        "bins": bins.with_columns(pl.col("start", "end").dt.strftime("%Y-%m-%dT%H:%M")).rows(),
    }
