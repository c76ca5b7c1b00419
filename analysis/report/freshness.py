"""Whether a stored report still shows its project. No post is read to tell."""

from enum import StrEnum
from hashlib import sha256
from importlib import metadata
from typing import Any

from django.db.models import Count, Exists, Max, OuterRef, QuerySet

from analysis.prompting.models import Reply
from analysis.report.models import Report
from analysis.runs.models import Run, Score, Topic
from analysis.supervised.models import Level
from annotation.datasets.models import Author, EarlierCopy, Post, Version
from annotation.judging import models as judging
from annotation.labelling.models import Item, Label, Slot, Verdict
from topicsite.projects.models import Project
from topicsite.stored.registry import Stored, bins, rows_of, tables

# These are long, and change only with a version, a round, a label, a task, a run or a job.
IMPLIED = (Post, EarlierCopy, Author, Item, Slot, judging.Judgment, Topic, Score, Reply)
# These are long too. Their rows are added or deleted, and at most these columns are filled in later.
COUNTED: dict[Any, tuple[str, ...]] = {Label: (), judging.Task: ("submitted_at", "withdrawn_by")}
# Large columns that change only with their row's file.
UNREAD: dict[Any, tuple[str, ...]] = {Version: ("profile",), Run: ("details", "loss"), Level: ("results",)}


class Standing(StrEnum):
    CURRENT = "current"
    OUTDATED = "outdated"
    WITHDRAWN = "withdrawn"
    """It may show what has since been erased or deleted, so nobody gets it."""


def standing_of(report: Report) -> Standing:
    project = report.dataset.project
    if not report.file or not set(report.work) <= work_in(project):
        return Standing.WITHDRAWN
    return Standing.CURRENT if report.digest == digest_of(project) else Standing.OUTDATED


def digest_of(project: Project) -> str:
    """Of all that a bundle would hold, so a new kind of result counts with no code here.

    It is the whole project's, since a report draws on its codebooks and on other datasets' classifiers.
    """
    digest = sha256(metadata.version("topicsite").encode())
    for stored, _ in tables():
        rows, model = _rows(stored, project), stored.model
        if model in COUNTED:
            state: Any = rows.aggregate(Max("pk"), *map(Count, ("pk", *COUNTED[model])))
        elif model not in IMPLIED:
            columns = [each.name for each in model._meta.fields if each.name not in UNREAD.get(model, ())]
            state = list(rows.values_list(*columns, *["job__finished_at"] * ("job" in columns)))
        else:
            continue
        digest.update(repr(state).encode())
    return digest.hexdigest()


def _rows(stored: Stored, project: Project) -> QuerySet[Any]:
    """The usual way to labels and verdicts visits each post of every round."""
    if stored.model is Label:
        return Label.objects.filter(coder__project=project)
    if stored.model is Verdict:
        is_here = Exists(Item.objects.filter(pk=OuterRef("item"), round__dataset__project=project))
        return Verdict.objects.filter(is_here).order_by("pk")
    # Of a study's items, only the gold questions change.
    return stored.rows(project).exclude(gold="") if stored.model is judging.Item else stored.rows(project)


def work_in(project: Project) -> set[str]:
    """All that is there to be quoted, and could be deleted. Undoing an import deletes a version."""
    present = [stored.rows(project).filter(deleted_at=None, **kind.only) for stored, kind in bins()]
    return {
        name_of(rows.model, key)
        for rows in (*present, rows_of(Version, project))
        for key in rows.values_list("pk", flat=True)
    }


def name_of(model: Any, key: int) -> str:
    return f"{model._meta.label} {key}"
