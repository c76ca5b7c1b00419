"""Runs against gold sets."""

from collections.abc import Hashable, Iterable, Sequence
from functools import lru_cache

import numpy as np
import polars as pl
from django.http import Http404, HttpRequest
from numpy.typing import NDArray

from analysis.runs.models import Launch, Run, Score
from analysis.runs.results import fitted
from analysis.runs.topics import assignments_key, assignments_of
from annotation.datasets.keys import ABSENT, Lookup, is_among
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


def with_labels(posts: pl.DataFrame, gold: GoldSet) -> pl.DataFrame:
    """Those of the posts that the set holds, each with the place of its `label` in `gold.labels`."""
    places = _label_places(gold, gold.file)(posts["key"])
    return posts.with_columns(label=places).filter(places != ABSENT)


@lru_cache(maxsize=8)
def _label_places(gold: GoldSet, _file: str) -> Lookup:
    return Lookup(gold.frame["key"], gold.frame["label"].cast(pl.Enum(gold.labels)).to_physical())


def count_table(run: Run, gold: GoldSet, among: pl.Series | None = None) -> NDArray[np.int64]:
    """Posts by topic after merges (the last row is the unassigned) and label; `among` narrows them by key."""
    posts = assignments_of(run)
    return _counted(run, gold, posts if among is None else posts.filter(is_among(posts["key"], among)))


def _counted(run: Run, gold: GoldSet, posts: pl.DataFrame) -> NDArray[np.int64]:
    if run.unmasked(gold):
        raise ValueError(f"{run} saw the hashtags that {gold} was made from.")
    posts = with_labels(posts, gold)
    rows, columns = run.topic_count + 1, len(gold.classes)
    cells = posts["topic"].to_numpy() % rows * columns + posts["label"].to_numpy()
    return np.bincount(cells, minlength=rows * columns).reshape(rows, columns)


def stored_count_table(run: Run, gold: GoldSet) -> NDArray[np.int64]:
    """`count_table`, kept for the next page. Do not change it."""
    return _count_table(run, gold, assignments_key(run), gold.file)


@lru_cache(maxsize=1024)
def _count_table(run: Run, gold: GoldSet, *_keys: Hashable) -> NDArray[np.int64]:
    return count_table(run, gold)


def scores_of(runs: Iterable[Run], gold: GoldSet) -> dict[int, Score]:
    """`fitted_scores`, but of the topics after merges, which are those that every page and download has."""
    by_id = {run.pk: run for run in runs}
    return {
        pk: _score(by_id[pk], gold, stored_count_table(by_id[pk], gold)) if by_id[pk].merged_topics else score
        for pk, score in fitted_scores(by_id.values(), gold).items()
    }


def fitted_scores(runs: Iterable[Run], gold: GoldSet) -> dict[int, Score]:
    """By run id, for each finished run that masked what the set needs. A score is worked out once."""
    allowed = [run for run in runs if run.file and not run.unmasked(gold)]
    scores = {score.run_id: score for score in Score.objects.filter(gold=gold, run__in=allowed)}
    new = [
        _score(run, gold, _counted(run, gold, fitted(run.file))) for run in allowed if run.pk not in scores
    ]
    Score.objects.bulk_create(new, ignore_conflicts=True)
    return scores | {score.run_id: score for score in new}


def _score(run: Run, gold: GoldSet, table: NDArray[np.int64]) -> Score:
    from analysis.engine.metrics import score_table

    values = score_table(table) if table.any() else {}
    return Score(run=run, gold=gold, post_count=int(table.sum()), values=values)
