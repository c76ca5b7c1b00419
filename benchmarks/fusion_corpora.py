"""Further test corpora for Fusion, cut from those in ../shared/corpora."""

from collections.abc import Callable
from functools import cache
from pathlib import Path

import numpy as np
import polars as pl

from benchmarks.corpora import frame

_HEALTH = "nhs ebola obamacare weightloss pharma cancer recipes flu diabetes mentalhealth yoga autism"
_POLITICS = (
    "covid19 taxreform obamacare netneutrality scotus veterans cancelstudentdebt actonclimate lwcf "
    "blackhistorymonth edreform smallbiz"
)


class FolderCache:
    """Keeps embeddings between fits."""

    def __init__(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        self.folder = folder

    def get(self, name: str) -> np.ndarray | None:
        file = self.folder / f"{name}.npy"
        return np.load(file) if file.exists() else None

    def put(self, name: str, array: np.ndarray) -> None:
        np.save(self.folder / f"{name}.npy", array)


def times_shuffled(table: pl.DataFrame) -> pl.DataFrame:
    return table.with_columns(pl.col("created_at").gather(np.random.default_rng(0).permutation(len(table))))


def half_the_times(table: pl.DataFrame) -> pl.DataFrame:
    kept = pl.Series(np.random.default_rng(0).random(len(table)) < 0.5)
    return table.with_columns(pl.when(kept).then("created_at"))


def in_one_period(table: pl.DataFrame) -> pl.DataFrame:
    """Every class moved in time so that all have the same median."""
    time = pl.col("created_at").str.to_datetime(time_zone="UTC")
    moved = time - time.median().over("label") + time.median()
    return table.with_columns(moved.dt.strftime("%Y-%m-%dT%H:%M:%SZ"))


def some_classes(table: pl.DataFrame, count: int, seed: int) -> pl.DataFrame:
    labels = np.random.default_rng(seed).permutation(table["label"].unique().sort().to_list())
    return table.filter(pl.col("label").is_in(labels[:count].tolist()))


def some_posts(table: pl.DataFrame, count: int) -> pl.DataFrame:
    return table[np.random.default_rng(0).permutation(len(table))[:count]]


def by_hashtag(collection: str, hashtags: str) -> pl.DataFrame:
    """Posts with just one of these hashtags, which becomes the label and is cut from the text."""
    pattern = rf"(?i)#(?:{hashtags.replace(' ', '|')})\b"
    tags = pl.col("text").str.to_lowercase().str.extract_all(pattern).list.unique()
    return (
        _collections()
        .filter(pl.col("label") == collection)
        .filter(tags.list.len() == 1)
        .with_columns(pl.col("text").str.replace_all(pattern, ""), label=tags.list.first())
    )


@cache
def _collections() -> pl.DataFrame:
    return frame("scale_500k")


FURTHER: dict[str, Callable[[], pl.DataFrame]] = {
    "health news, masked hashtags": lambda: by_hashtag("health_news", _HEALTH),
    "politicians, masked hashtags": lambda: by_hashtag("politicians", _POLITICS),
    "four_languages, labelled posts": lambda: frame("four_languages").filter(pl.col("label") != ""),
    "trec_mb2014, 10 topics": lambda: some_classes(frame("trec_mb2014"), 10, 1),
    "trec_mb2014, 500 posts": lambda: some_posts(some_classes(frame("trec_mb2014"), 15, 2), 500),
    "gop_debate less its largest class": lambda: frame("gop_debate").filter(
        ~pl.col("label").str.contains("FOX")
    ),
    "crisislex_t26, 10 crises in one period": lambda: in_one_period(
        some_posts(some_classes(frame("crisislex_t26"), 10, 3), 4000)
    ),
    "rumoureval2017 in one period": lambda: in_one_period(frame("rumoureval2017")),
    "sanders_masked, half the times missing": lambda: half_the_times(frame("sanders_masked")),
    "sanders_masked, times shuffled": lambda: times_shuffled(frame("sanders_masked")),
    "sanders": lambda: frame("sanders"),
}
