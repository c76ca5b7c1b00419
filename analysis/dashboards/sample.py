"""The gold posts that an experiment's runs are all scored on."""

from typing import Literal

import numpy as np
import polars as pl
from numpy.typing import NDArray

from analysis.engine.evaluation.bootstrap import blocks_of, first_half, resampled
from analysis.engine.metrics import score_table
from analysis.runs.corpora import groups_of
from analysis.runs.models import Experiment, Run
from analysis.runs.scoring import count_table
from analysis.runs.topics import Topics, topics_of
from annotation.datasets.caching import cached_by_files
from annotation.datasets.keys import Lookup
from annotation.datasets.selection import Selection
from annotation.gold.models import GoldSet

Part = Literal["all", "choosing", "reporting"]


class Sample:
    """Some gold posts. It keeps what it works out, so a page that fills pays only for the new runs."""

    def __init__(self, gold: GoldSet, posts: pl.DataFrame) -> None:
        self.gold = gold
        blocks = blocks_of(posts["group"].to_numpy())
        # In this order, counting a run's posts by block needs no further sorting.
        self.posts = posts.select("key", "label", block=blocks).sort("block")
        self.block_count = int(blocks.max(initial=-1)) + 1
        self._values: dict[Topics, dict[str, float]] = {}
        self._draws: dict[tuple[Topics, str], NDArray[np.float64]] = {}

    def __len__(self) -> int:
        return len(self.posts)

    def value(self, run: Run, measure: str) -> float:
        topics = topics_of(run)
        if measure not in self._values.get(topics, {}):
            table = count_table(topics, self.gold, self.posts["key"])
            self._values[topics] = score_table(table, with_ami=measure == "ami")
        return self._values[topics][measure]

    def values(self, runs: list[Run], measure: str) -> list[float]:
        return [self.value(run, measure) for run in runs]

    def mean(self, runs: list[Run], measure: str) -> float:
        return float(np.mean(self.values(runs, measure)))

    def draws(self, runs: list[Run], measure: str) -> NDArray[np.float64]:
        """The runs' mean on these posts, then on each resample of them."""
        keys = [(topics_of(run), measure) for run in runs]
        for key in keys:
            if key not in self._draws:
                labels, blocks = (self.posts[name].to_numpy() for name in ("label", "block"))
                self._draws[key] = resampled(key[0].numbers(self.posts["key"]), labels, blocks, measure)
        return np.mean([self._draws[key] for key in keys], axis=0)


def sample_of(experiment: Experiment, gold: GoldSet, part: Part) -> Sample:
    """All the gold posts among the experiment's, or one of two halves that share no thread and no copy."""
    return _sample(experiment.selection, gold, part)


@cached_by_files(12)
def _sample(selection: Selection, gold: GoldSet, part: Part) -> Sample:
    posts = gold.categories.added_to(selection.keys.to_frame())
    groups = groups_of(selection.version)
    posts = posts.with_columns(group=Lookup(groups["key"], groups["group"])(posts["key"]))
    if part != "all":
        posts = posts.filter(first_half(posts["group"].to_numpy()) == (part == "choosing"))
    return Sample(gold, posts)
