"""Deleting a row for good, with its jobs, its files and all that goes with it."""

from collections.abc import Iterator
from typing import Any

from django.db import transaction
from django.db.models import Q, QuerySet
from django.dispatch import Signal

from topicsite import files
from topicsite.jobs import lifecycle
from topicsite.jobs.models import Job
from topicsite.stored.registry import bins, registry

before_deleting = Signal()
"""Sent with the `thing`, for rows that refer to it by no foreign key."""


@transaction.atomic
def delete(thing: Any) -> int:
    """Gives how many results went. A worker that is busy with one stops when its job is gone."""
    jobs = Job.objects.filter(pk__in=list(jobs_of(thing).values_list("pk", flat=True)))
    lifecycle.cancel(jobs)  # Jobs are locked first, in the order that a finishing worker takes.
    count, folders = 1 + sum(map(delete, parts_of(thing))), folders_of(thing)
    before_deleting.send(type(thing), thing=thing)
    thing.delete()
    jobs.delete()
    transaction.on_commit(lambda: list(map(files.delete_folder, folders)), robust=True)
    return count


def jobs_of(thing: Any) -> QuerySet[Job]:
    """Its own, and those of all that would go with it."""
    keys = (each.rows_with(thing).values("job") for each in registry() if "job" in each.shapes)
    return Job.objects.filter(Q(*(Q(pk__in=each) for each in keys), _connector=Q.OR))


def parts_of(thing: Any) -> Iterator[Any]:
    """What would go with it and can go alone too, each before those that it refers to."""
    for stored, _ in reversed(bins()):
        if not isinstance(thing, stored.model):
            yield from stored.rows_with(thing)


def folders_of(thing: Any) -> list[str]:
    names = (name for each in registry() for name in each.file_names(each.rows_with(thing)))
    return [getattr(thing, "folder", ""), *map(files.folder_of, names)]
