"""The job that deletes for good what has been in the bin long enough."""

from django.db.models import QuerySet

from analysis.overview.bin import KINDS, Binnable, expired, jobs_of
from annotation.datasets.models import Dataset, Upload
from annotation.labelling.models import Round
from topicsite import files
from topicsite.jobs.lifecycle import submit
from topicsite.jobs.models import ACTIVE, Job
from topicsite.jobs.work import Work
from topicsite.projects.models import Project

BATCH = 2000


def queue_if_due() -> None:
    if any(expired(model.objects.all()).exists() for model in KINDS.values()):
        Job.objects.filter(kind="purge").exclude(state__in=ACTIVE).delete()
        submit("purge", None, None, "Empty the bin")


def perform(work: Work) -> None:
    for model in KINDS.values():
        for thing in expired(model.objects.all()):
            _purge(work, thing)
    with work.finishing():
        pass


def _purge(work: Work, thing: Binnable) -> None:
    """Files go first: a row that is still there gets another try, but a file with no row would stay."""
    jobs = list(jobs_of(thing).values_list("pk", flat=True))
    if isinstance(thing, Project):
        for dataset in thing.datasets.all():
            _purge(work, dataset)
        files.delete_folder(thing.folder)
    elif isinstance(thing, Dataset):
        for names in Upload.objects.filter(dataset=thing).values_list("files", flat=True):
            for name in names:
                files.delete(name)
        files.delete_folder(thing.folder)
        _in_batches(work, thing.posts.all())
    elif isinstance(thing, Round):
        _in_batches(work, thing.items.all())
    else:
        files.delete_folder(thing.folder)
    with work.writing():
        thing.delete()
        Job.objects.filter(pk__in=jobs).delete()


def _in_batches(work: Work, rows: QuerySet) -> None:
    """Short transactions, so that coders elsewhere can go on saving."""
    while keys := list(rows.values_list("pk", flat=True)[:BATCH]):
        with work.writing():
            rows.model.objects.filter(pk__in=keys).delete()
