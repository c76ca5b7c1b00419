"""The job that deletes for good what has been in the bin long enough."""

from collections.abc import Iterable

from django.db.models import QuerySet

from analysis.overview.bin import KINDS, Binnable, delete_bundles_of, expired, jobs_of
from analysis.runs.models import Experiment, Run
from analysis.stories.models import Story
from analysis.supervised.models import Classifier
from annotation.datasets.models import Dataset, Upload
from annotation.gold.models import GoldSet
from annotation.labelling.models import Round
from topicsite import files
from topicsite.jobs.lifecycle import submit
from topicsite.jobs.models import ACTIVE, Job, State
from topicsite.jobs.work import Work
from topicsite.projects.models import Project

BATCH = 2000


def queue_if_due() -> None:
    if any(expired(kind.model._base_manager.all()).exists() for kind in KINDS.values()):
        Job.objects.filter(kind="purge").exclude(state__in=ACTIVE).delete()
        submit("purge", None, None, "Empty the bin")


def last_failure() -> str:
    return Job.objects.filter(kind="purge", state=State.FAILED).values_list("error", flat=True).last() or ""


def perform(work: Work) -> None:
    """What cannot be deleted holds up nothing else."""
    failures = []
    for kind in KINDS.values():
        for thing in expired(kind.model._base_manager.all()):
            try:
                delete_bundles_of(thing)
                _purge(work, thing)
            except OSError as error:
                failures.append(error)
    if failures:
        raise failures[0]
    with work.finishing():
        pass


def _purge(work: Work, thing: Binnable) -> None:
    """Files go first: a row that is still there gets another try, but a file with no row would stay."""
    jobs = list(jobs_of(thing).values_list("pk", flat=True))
    for part in _parts(thing):
        _purge(work, part)
    if isinstance(thing, Dataset):
        _in_batches(work, thing.posts.all())
        for names in Upload.objects.filter(dataset=thing).values_list("files", flat=True):
            for name in names:
                files.delete(name)
    if isinstance(thing, Round):
        _in_batches(work, thing.items.all())
    elif isinstance(thing, GoldSet | Story):
        files.delete(thing.file)
    elif not isinstance(thing, Experiment):
        files.delete_folder(thing.folder)
    with work.writing():
        thing.delete()
        Job.objects.filter(pk__in=jobs).delete()


def _parts(thing: Binnable) -> Iterable[Binnable]:
    if isinstance(thing, Project):
        return thing.datasets.all()
    if isinstance(thing, Experiment):
        return Run.objects.filter(experiment=thing)
    return Classifier.objects.filter(levels__gold=thing).distinct() if isinstance(thing, GoldSet) else ()


def _in_batches(work: Work, rows: QuerySet) -> None:
    """Short transactions, so that coders elsewhere can go on saving."""
    while keys := list(rows.values_list("pk", flat=True)[:BATCH]):
        with work.writing():
            rows.model.objects.filter(pk__in=keys).delete()
