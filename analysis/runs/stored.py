from typing import Any

import numpy as np
import polars as pl
from django.db.models import Q, QuerySet

from analysis.engine.registry import METHODS
from analysis.runs.models import CachedArray, Experiment, Run, Score, Space, Topic
from analysis.runs.results import CONFIDENCE_TENTH, OWN
from analysis.runs.scoring import fitted_scores
from annotation.datasets.stored import FILTER, with_new_search
from annotation.gold.models import GoldSet
from topicsite import files
from topicsite.forgetting import Forgetting
from topicsite.progress import Progress
from topicsite.projects.models import Project
from topicsite.stored.registry import Bin, Stored, Table, counted, fields, require, total
from topicsite.stored.shapes import CODE, ENCODER, LABEL, PLAIN, PROSE, REMADE, WORDS, Arrays

CHOICES = [each.name for method in METHODS.values() for each in method.settings if each.choices]
SETTINGS: dict[Any, Any] = dict.fromkeys((*CHOICES, "vocabulary"), CODE)
SETTINGS |= {"exclude": [PROSE], "encoder": ENCODER, ...: PLAIN}


def _forget(run: Run, erasure: Forgetting) -> None:
    if not run.file:
        return
    arrays = files.load_arrays(run.file)
    keys = pl.Series(arrays["key"])
    # A run that took new posts has its source's terms.
    if not erasure.mark(run, keys, anyway=run.source_id in erasure.marked[Run]):
        return
    if run.experiment:
        erasure.mark(run.experiment, keys, anyway=True)
    if not (stays := ~erasure.is_erased(keys).to_numpy()).any():
        erasure.delete(run)
        return
    for name in arrays:
        if name in ("key", "topic", "confidence") or name.startswith(f"{OWN}post_"):
            arrays[name] = arrays[name][stays]
    placed = pl.DataFrame({name: arrays[name] for name in ("topic", "confidence")}).filter(
        pl.col("topic") >= 0
    )
    sizes = np.bincount(placed["topic"].to_numpy(), minlength=run.topic_count).tolist()
    topics, count = list(run.topics.all()), int(stays.sum())
    for topic in topics:
        topic.size = sizes[topic.number]
    Topic.objects.bulk_update(topics, ["size"])
    details = run.details | {
        "unassigned": count - len(placed),
        "largest_share": max(sizes, default=0) / count,
        "by_confidence": np.bincount(placed.select(CONFIDENCE_TENTH).to_series(), minlength=10).tolist(),
    }
    erasure.update(run, post_count=count, file=files.save_arrays(run.folder, arrays), details=details)


def _delete_outdated(scores: QuerySet[Score], erasure: Forgetting) -> None:
    scores.filter(Q(run__in=list(erasure.marked[Run])) | Q(gold__in=list(erasure.marked[GoldSet]))).delete()


def _score_all(project: Project, progress: Progress) -> None:
    for dataset in project.datasets.ready():
        for gold in dataset.gold_sets.all():
            progress("Scoring every run", 0.02)
            fitted_scores(dataset.runs.done(), gold)


def _check(run: Run) -> None:
    """For its pages to open and their loops to end."""
    require(run.method in METHODS, f"this Topicsite has no method {run.method!r}")
    run.kind.clean(run.settings)
    require(run.job.is_done == bool(run.file), "a run must have a file if it is done, and only then")
    if not run.file:
        return
    topics = dict(run.topics.values_list("number", "merged_into"))
    is_numbered = len(topics) == run.topic_count and list(topics) == list(range(len(topics)))
    require(is_numbered, "a run's topics must be numbered from 0 to its count")
    require(all(into is None or into < n for n, into in topics.items()), "a topic merges into a later one")
    arrays = files.load_arrays(run.file, "key", "topic", "confidence")
    shapes = {each.shape for each in arrays.values()}
    require(shapes == {(run.post_count,)}, "a run's arrays must have a row a post")
    require(np.isin(arrays["topic"], np.arange(-1, run.topic_count)).all(), "a post has an unknown topic")


def _topics_in(runs: QuerySet[Run]) -> list[str]:
    topics = Topic.objects.filter(run__in=runs)
    names, merges = topics.exclude(name="").count(), topics.exclude(merged_into=None).count()
    return counted(topic=total(runs, "topic_count"), topic_name=names, merge=merges)


# fmt: off
STORED = [
    Stored(
        Experiment,
        fields(
            name=PROSE, filter=FILTER, mask=[LABEL],
            plan={"methods": {...: SETTINGS}, "windows": [{"posts": PLAIN, **FILTER}], ...: PLAIN},
        ),
        Table("experiments", "Runs that were launched together.", from_format_1=with_new_search),
        Bin("experiment", "experiment", "experiments/<int:experiment_id>/"),
    ),
    Stored(
        Run,
        fields(
            plain="loss", code="method ablated input_hash libraries", settings=SETTINGS, filter=FILTER,
            mask=[LABEL],
            details={**SETTINGS, "excluded": WORDS, "common": WORDS, "theme_phrases": [WORDS],
                     "encoder_revision": CODE,
                     "term_settings": {**SETTINGS, "exclude": WORDS}},
            file=Arrays(("key", "topic", "confidence", "overlap", "method_merges", "method_post_leaves",
                         "method_post_vote_leaves", "method_post_vote_shares", "method_half_merges",
                         "method_post_half_leaves")),
        ),
        Table(
            "runs", "Settings, seeds, versions and input hashes; `file` has each post's topic.", job="run",
            from_format_1=with_new_search, after_import=_check,
        ),
        Bin(
            "run", "run", "runs/<int:run_id>/", contents=_topics_in,
            stays="Runs, stories and studies that were made from it stay.",
            only={"experiment": None},  # Deleting an experiment's bad seeds would flatter its means.
        ),
        forget=_forget, folder="runs",
    ),
    Stored(
        Topic, fields(name=PROSE, terms=WORDS, phrases=WORDS),
        Table("topics", "Each run's topics, with their names, themes, trust and merges."),
    ),
    Stored(
        Score, fields(plain="values"),
        Table(
            "scores", "Each run's scores against each gold set, as fitted, before any merge.",
            before_export=_score_all,
        ),
        after_erasure=_delete_outdated,
    ),
    Stored(
        Space, fields(file=REMADE), folder="spaces", is_expendable=True,
        after_erasure=lambda spaces, erasure: spaces.filter(dataset__in=erasure.datasets).update(file=""),
    ),
    Stored(
        CachedArray, fields(name=CODE, file=REMADE), folder="cache", is_expendable=True,
        after_erasure=lambda arrays, erasure: arrays.filter(dataset__in=erasure.datasets).delete(),
    ),
]
