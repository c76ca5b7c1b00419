"""Deleting what holds people's work. It is hidden at once, and gone only after a while."""

from datetime import datetime, timedelta

from django.db import transaction
from django.db.models import Q, QuerySet
from django.utils import timezone

from annotation.datasets.models import Dataset
from annotation.judging.models import Study
from annotation.labelling.models import Round, Slot, Verdict, about_items_of
from annotation.labelling.seating import blind_again
from topicsite.jobs import lifecycle
from topicsite.jobs.models import Job
from topicsite.projects.models import Project, Role, User

KEPT = timedelta(days=30)
Binnable = Project | Dataset | Round | Study
KINDS: dict[str, type[Binnable]] = {"project": Project, "dataset": Dataset, "round": Round, "study": Study}
TO_PROJECT = {"project": "pk", "dataset": "project", "round": "dataset__project", "study": "dataset__project"}


def owned_by(user: User, kind: str) -> QuerySet:
    projects = user.memberships.filter(role=Role.OWNER).values("project")
    return KINDS[kind].objects.filter(**{f"{TO_PROJECT[kind]}__in": projects})


def restorable(things: QuerySet) -> QuerySet:
    return things.filter(deleted_at__gt=timezone.now() - KEPT)


def expired(things: QuerySet) -> QuerySet:
    return things.filter(deleted_at__lte=timezone.now() - KEPT)


def gone_at(thing: Binnable) -> datetime | None:
    return thing.deleted_at and thing.deleted_at + KEPT


@transaction.atomic
def put_in_bin(thing: Binnable) -> None:
    type(thing).objects.filter(pk=thing.pk).update(deleted_at=timezone.now())
    lifecycle.cancel(jobs_of(thing))


@transaction.atomic
def take_out(thing: Binnable) -> None:
    restorable(type(thing).objects.filter(pk=thing.pk)).update(deleted_at=None)
    if isinstance(thing, Round | Dataset):
        blind_again(Round.objects.filter(pk=thing.pk) if isinstance(thing, Round) else thing.rounds.all())


def give_up(thing: Binnable) -> None:
    """End its time in the bin now."""
    restorable(type(thing).objects.filter(pk=thing.pk)).update(deleted_at=timezone.now() - KEPT)


def jobs_of(thing: Binnable) -> QuerySet[Job]:
    if isinstance(thing, Project):
        return thing.jobs.all()
    inside = Q(url__startswith=thing.get_absolute_url())
    return Job.objects.filter(inside | Q(upload__dataset=thing) if isinstance(thing, Dataset) else inside)


def contents(thing: Binnable) -> list[str]:
    """What would go with it, in words."""
    if isinstance(thing, Study):
        return [thing.contents()]
    if isinstance(thing, Round):
        return _labels(Round.objects.filter(pk=thing.pk))
    if isinstance(thing, Project):
        datasets = thing.datasets.filter(version__gt=0)
        return [f"the dataset “{each}”: {'; '.join(contents(each))}" for each in datasets] + _counted(
            codebook=thing.codebooks.count()
        )
    return [
        *_counted(post=thing.current.post_count, labelling_round=thing.rounds.count()),
        *_labels(thing.rounds.all()),
        *_counted(
            gold_set=thing.gold_sets.count(), run=thing.runs.count(), classifier=thing.classifiers.count()
        ),
        *(f"the study “{study}” ({study.contents()})" for study in thing.studies.all()),
    ]


def _labels(rounds: QuerySet[Round]) -> list[str]:
    labelled = Slot.objects.labelled(rounds)
    coders = sorted(labelled.values_list("seat__rater__name", flat=True).distinct())
    by_whom = [f"{labels} by {', '.join(coders)}" for labels in _counted(label=labelled.count())]
    return by_whom + _counted(adjudication=Verdict.objects.filter(about_items_of(rounds)).count())


def _counted(**counts: int) -> list[str]:
    return [
        f"{count:,} {name.replace('_', ' ')}{'s' * (count != 1)}" for name, count in counts.items() if count
    ]
