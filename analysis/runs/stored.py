from typing import Any

import numpy as np
import polars as pl
from django.db.models import Q, QuerySet

from analysis.engine.registry import METHODS
from analysis.runs.models import CachedArray, Edit, Experiment, Origin, Run, Score, Shard, Space, Topic
from analysis.runs.released import edits_in, unedited
from analysis.runs.results import CONFIDENCE_TENTH, OWN, WAVE
from analysis.runs.scoring import fitted_scores
from analysis.runs.topics import Topics
from annotation.datasets.stored import FILTER, with_new_search
from annotation.gold.models import GoldSet
from topicsite import files
from topicsite.forgetting import Forgetting
from topicsite.jobs.models import Job
from topicsite.progress import Progress
from topicsite.projects.models import Project
from topicsite.stored.registry import Bin, Stored, Table, counted, fields, require
from topicsite.stored.shapes import (
    CODE,
    ENCODER,
    KEY_COLUMN,
    LABEL,
    PLAIN,
    PROSE,
    REMADE,
    WORDS,
    Arrays,
    Frame,
)

CHOICES = [each.name for method in METHODS.values() for each in method.settings if each.choices]
SETTINGS: dict[Any, Any] = dict.fromkeys((*CHOICES, "vocabulary"), CODE)
SETTINGS |= {"exclude": [PROSE], "guides": [(PROSE, PROSE)], "encoder": ENCODER, ...: PLAIN}
NAMES = [(PLAIN, PROSE)]
MOST_TOPICS = 100_000
NEEDED_CHANGES = {"merge": "merged", "theme": "themes"} | dict.fromkeys(("move", "follow", "split"), "moved")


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


def _forget_moves(edit: Edit, erasure: Forgetting) -> None:
    """An edit stays in the log when all its posts are gone."""
    if edit.file and (is_erased := erasure.is_erased((moved := files.load_frame(edit.file))["key"])).any():
        erasure.update(edit, file=moved.filter(~is_erased), post_count=int((~is_erased).sum()))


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
    numbers = list(run.topics.values_list("number", flat=True))
    is_numbered = max(numbers, default=-1) < run.topic_count <= MOST_TOPICS and (
        len(numbers) == run.topic_count or not run.is_reusable
    )
    require(is_numbered, "a run's topics must be numbered from 0 to its count")
    arrays = files.load_arrays(
        run.file, "key", "topic", "confidence", *[WAVE] * (run.origin == Origin.CONTINUED)
    )
    shapes = {each.shape for each in arrays.values()}
    require(shapes == {(run.post_count,)}, "a run's arrays must have a row a post")
    require(np.isin(arrays["topic"], [-1, *numbers]).all(), "a post has an unknown topic")


def _check_edit(edit: Edit) -> None:
    """Any edit may be undone or made again, so each must make sense with the earlier ones that it needs."""
    run = edit.run
    if not run.file:  # Its topics are yet to be found.
        edit.delete()
        return
    require(
        all(number in range(run.topic_count, MOST_TOPICS) for number in edit.part("made")),
        "an edit makes no new topic",
    )
    earlier = run.edits.filter(number__lt=edit.number)
    topics = Topics(run, [*(earlier if edit.undone_at else earlier.filter(undone_at=None)), edit])
    named = [*edit.part("merged"), *(number for flow in edit.part("moved") for number in flow[:2])]
    named += files.load_frame(edit.file)["topic"].unique().to_list() if edit.file else []
    require(set(named) <= {-1, *topics.states}, "an edit names an unknown topic")
    require(
        all(theme in range(MOST_TOPICS) for _, theme in edit.part("themes")), "an edit names an unknown theme"
    )
    needed = NEEDED_CHANGES.get(edit.kind)
    require(not needed or edit.part(needed), "an edit lacks its changes")
    require(bool(edit.file) == bool(edit.part("moved")), "an edit must have a file if it moves posts")


def _topics_in(runs: QuerySet[Run]) -> list[str]:
    edits = Edit.objects.filter(run__in=runs, undone_at=None)
    return counted(topic=Topic.objects.filter(run__in=runs).count(), edit=edits.count())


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
                     "empty_guides": [PROSE],
                     "encoder_revision": CODE, "theme_names": NAMES,
                     "term_settings": {**SETTINGS, "exclude": WORDS}},
            file=Arrays(("key", "topic", "confidence", "overlap", "method_merges", "method_post_leaves",
                         "method_post_vote_leaves", "method_post_vote_shares", "method_half_merges",
                         "method_post_half_leaves", WAVE, "method_post_guides",
                         "method_post_guide_confidence", "method_guide_stability")),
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
        Table("topics", "Each run's topics as fitted, with their themes and trust.", from_format_1=unedited),
    ),
    Stored(
        Edit,
        fields(
            plain="builds_on", code="suggested_by", file=Frame(key=KEY_COLUMN, topic=(PLAIN, pl.Int32)),
            changes={"names": NAMES, "theme_names": NAMES, "described": [(PLAIN, WORDS, WORDS)],
                     "moved": [(PLAIN, PLAIN, PLAIN)], "themes": [(PLAIN, PLAIN)], "hidden": [(PLAIN, PLAIN)],
                     "made": [PLAIN], "merged": [PLAIN]},
        ),
        Table(
            "topic_edits", "What people made of those topics, in order; `file` has the posts that moved.",
            first_format=2, made_from=("topics", edits_in), after_import=_check_edit,
        ),
        forget=_forget_moves,
    ),
    Stored(
        Score, fields(plain="values"),
        Table(
            "scores", "Each run's scores against each gold set, as fitted, before any edit.",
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
    Stored(
        Shard, fields(name=CODE, file=REMADE), folder="cache", is_expendable=True,
        after_erasure=lambda shards, erasure: Job.objects.filter(shard__in=shards).delete(),
    ),
]
