"""The job that counts what an erasure would take, for the page that asks whether to go on."""

from django.db.models import QuerySet

from analysis.privacy.finding import ASKED, CHANGED, COPIES, find
from analysis.privacy.models import LOOK_UP, Erasure
from annotation.datasets.models import Version
from topicsite.deleting import delete
from topicsite.jobs.work import Work
from topicsite.projects.models import Project
from topicsite.stored.registry import rows_of


def look_up_of(wanted: Erasure) -> Erasure | None:
    """The latest for the same target, unless an import has come since."""
    imported = rows_of(Version, wanted.project).latest("created_at").created_at
    same = _look_ups(wanted.project).filter(post_key=wanted.post_key, author=wanted.author)
    return same.filter(created_at__gte=imported).select_related("job").first()


def delete_look_ups(project: Project) -> None:
    """An erasure outdates their counts, and they name its target."""
    for look_up in _look_ups(project):
        delete(look_up)


def _look_ups(project: Project) -> QuerySet[Erasure]:
    return project.erasures.filter(job__kind=LOOK_UP)


def perform(work: Work) -> None:
    look_up = Erasure.objects.select_related("project").get(job=work.job)
    datasets = sorted(find(look_up, work.progress).datasets.items())
    look_up.counts = [[key, each[ASKED], each[COPIES], each[CHANGED]] for key, each in datasets]
    with work.finishing():
        look_up.save(update_fields=["counts"])
