"""What an erasure would take, for the page that asks whether to go on."""

from django.db.models import QuerySet

from analysis.privacy.finding import ASKED, CHANGED, COPIES, find
from analysis.privacy.models import LOOK_UP, Erasure
from annotation.datasets.models import Version
from topicsite.deleting import delete
from topicsite.jobs.work import Work
from topicsite.progress import Progress, silent
from topicsite.projects.models import Project
from topicsite.stored.registry import rows_of

# Counting reads every post of the project, so a job does it for a larger one.
MOST_POSTS_IN_A_REQUEST = 15_000


def count(erasure: Erasure, progress: Progress = silent) -> list[list[int]]:
    """For each dataset that would change: its key, the posts asked for, their copies, and others changed."""
    datasets = find(erasure, progress).datasets
    return [[key, each[ASKED], each[COPIES], each[CHANGED]] for key, each in sorted(datasets.items())]


def is_quick(project: Project) -> bool:
    datasets = project.datasets.filter(version__gt=0)
    return sum(dataset.current.post_count for dataset in datasets) <= MOST_POSTS_IN_A_REQUEST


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
    look_up.counts = count(look_up, work.progress)
    with work.finishing():
        look_up.save(update_fields=["counts"])
