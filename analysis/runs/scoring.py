"""Runs against gold sets."""

from collections.abc import Iterable, Sequence

import numpy as np
import polars as pl
from django.http import Http404, HttpRequest
from numpy.typing import NDArray

from analysis.runs.models import Launch, Run, Score
from analysis.runs.topics import Topics, topics_of
from annotation.gold.models import GoldSet

NO_GOLD = "none"


def chosen_gold(
    request: HttpRequest, gold_sets: Sequence[GoldSet], launch: Launch | None = None
) -> GoldSet | None:
    """The set that the address names; else the launch's own; else the newest that may score it."""
    asked = request.GET.get("gold")
    if asked == NO_GOLD:
        return None
    if asked:
        if not (named := [gold for gold in gold_sets if str(gold.number) == asked]):
            raise Http404
        return named[0]
    if launch:
        gold_sets = sorted(
            gold_sets, key=lambda gold: (gold.pk != launch.gold_id, bool(launch.unmasked(gold)))
        )
    return next(iter(gold_sets), None)


def count_table(topics: Topics, gold: GoldSet, among: pl.Series | None = None) -> NDArray[np.int64]:
    """`Categories.crossed`, for a run that may be scored against the set."""
    if topics.run.unmasked(gold):
        raise ValueError(f"{topics.run} saw the hashtags that {gold} was made from.")
    return topics.crossed(gold.categories, among)


def scores_of(runs: Iterable[Run], gold: GoldSet) -> dict[int, Score]:
    """`fitted_scores`, but of the topics as the runs are shown: repaired, unless asked otherwise."""
    by_id = {run.pk: run for run in runs}
    return {
        pk: _score(topics_of(by_id[pk]), gold) if by_id[pk].is_regrouped else score
        for pk, score in fitted_scores(by_id.values(), gold).items()
    }


def fitted_scores(runs: Iterable[Run], gold: GoldSet) -> dict[int, Score]:
    """By run id, for each finished run that masked what the set needs. A score is worked out once."""
    allowed = [run for run in runs if run.file and not run.unmasked(gold)]
    scores = {score.run_id: score for score in Score.objects.filter(gold=gold, run__in=allowed)}
    new = [_score(Topics(run, ()), gold) for run in allowed if run.pk not in scores]
    Score.objects.bulk_create(new, ignore_conflicts=True)
    return scores | {score.run_id: score for score in new}


def _score(topics: Topics, gold: GoldSet) -> Score:
    from analysis.engine.metrics import score_table

    table = count_table(topics, gold)
    values = score_table(table) if table.any() else {}
    return Score(run=topics.run, gold=gold, post_count=int(table.sum()), values=values)
