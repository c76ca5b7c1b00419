"""The gold posts that an experiment's runs are all scored on."""

from collections.abc import Hashable
from functools import lru_cache
from typing import Literal

import numpy as np
import polars as pl
from numpy.typing import NDArray

from analysis.engine.evaluation.bootstrap import blocks_of, first_half, resampled
from analysis.engine.metrics import score_table
from analysis.runs.corpora import groups_of
from analysis.runs.models import Experiment, Run
from analysis.runs.scoring import count_table, with_labels
from analysis.runs.topics import assignments_key, assignments_of
from annotation.datasets.filtering import filtered
from annotation.datasets.keys import Lookup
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
        self._values: dict[Hashable, dict[str, float]] = {}
        self._draws: dict[tuple[Hashable, str], NDArray[np.float64]] = {}

    def __len__(self) -> int:
        return len(self.posts)

    def value(self, run: Run, measure: str) -> float:
        key = assignments_key(run)
        if measure not in self._values.get(key, {}):
            table = count_table(run, self.gold, self.posts["key"])
            self._values[key] = score_table(table, with_ami=measure == "ami")
        return self._values[key][measure]

    def values(self, runs: list[Run], measure: str) -> list[float]:
        return [self.value(run, measure) for run in runs]

    def mean(self, runs: list[Run], measure: str) -> float:
        return float(np.mean(self.values(runs, measure)))

    def draws(self, runs: list[Run], measure: str) -> NDArray[np.float64]:
        """The runs' mean on these posts, then on each resample of them."""
        keys = [(assignments_key(run), measure) for run in runs]
        for run, key in zip(runs, keys, strict=True):
            if key not in self._draws:
                placed = assignments_of(run)
                topics = Lookup(placed["key"], placed["topic"])(self.posts["key"])
                labels, blocks = (self.posts[name].to_numpy() for name in ("label", "block"))
                self._draws[key] = resampled(topics, labels, blocks, measure)
        return np.mean([self._draws[key] for key in keys], axis=0)


def sample_of(experiment: Experiment, gold: GoldSet, part: Part) -> Sample:
    """All the gold posts among the experiment's, or one of two halves that share no thread and no copy."""
    return _sample(experiment, gold, part, experiment.version.posts_file, gold.file)


@lru_cache(maxsize=12)
def _sample(experiment: Experiment, gold: GoldSet, part: Part, *_files: str) -> Sample:
    posts = with_labels(filtered(experiment.version, experiment.filter).select("key"), gold)
    groups = groups_of(experiment.version)
    posts = posts.with_columns(group=Lookup(groups["key"], groups["group"])(posts["key"]))
    if part != "all":
        posts = posts.filter(first_half(posts["group"].to_numpy()) == (part == "choosing"))
    return Sample(gold, posts)
