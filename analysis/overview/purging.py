"""The job that deletes for good what has been in the bin long enough."""

from typing import Any

from django.db.models import QuerySet

from analysis.overview.bin import delete_copies_of, expired
from topicsite import deleting, files
from topicsite.jobs.lifecycle import submit
from topicsite.jobs.models import ACTIVE, Job, State
from topicsite.jobs.work import Work
from topicsite.stored.registry import bin_of, bins

BATCH = 2000


def queue_if_due() -> None:
    if any(expired(stored.all()).exists() for stored, _ in bins()):
        Job.objects.filter(kind="purge").exclude(state__in=ACTIVE).delete()
        submit("purge", None, None, "Empty the bin")


def last_failure() -> str:
    return Job.objects.filter(kind="purge", state=State.FAILED).values_list("error", flat=True).last() or ""


def perform(work: Work) -> None:
    """What cannot be deleted holds up nothing else."""
    failures = []
    for stored, _ in bins():
        for thing in expired(stored.all()):
            try:
                delete_copies_of(thing)
                _purge(work, thing)
            except OSError as error:
                failures.append(error)
    if failures:
        raise failures[0]
    with work.finishing():
        pass


def _purge(work: Work, thing: Any) -> None:
    """Files go first: a row that is still there gets another try, but a file with no row would stay."""
    for part in deleting.parts_of(thing):
        _purge(work, part)
    for folder in deleting.folders_of(thing):
        files.delete_folder(folder)
    if many := bin_of(thing).many:
        _in_batches(work, getattr(thing, many).all())
    with work.writing():
        deleting.delete(thing)


def _in_batches(work: Work, rows: QuerySet) -> None:
    """Short transactions, so that coders elsewhere can go on saving."""
    while keys := list(rows.values_list("pk", flat=True)[:BATCH]):
        with work.writing():
            rows.model.objects.filter(pk__in=keys).delete()
