"""Deleting what holds people's work. It is hidden at once, and gone only after a while."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import timedelta

from django.core.exceptions import PermissionDenied
from django.db import transaction
from django.db.models import Q, QuerySet
from django.utils import timezone

from analysis.bundle.models import Bundle
from analysis.runs.models import Experiment, Run
from analysis.stories.models import Story
from analysis.supervised.models import Classifier, LinkedPages, ModelLabels
from annotation.datasets.models import Dataset
from annotation.gold.models import GoldSet
from annotation.judging.models import Study
from annotation.labelling.models import Round
from annotation.labelling.seating import blind_again
from topicsite import files
from topicsite.errors import InputError
from topicsite.jobs import lifecycle
from topicsite.jobs.models import Job
from topicsite.projects.models import Project, Role, User

KEPT = timedelta(days=30)
Binnable = (
    Project
    | Dataset
    | Round
    | GoldSet
    | Study
    | Experiment
    | Run
    | Story
    | Classifier
    | ModelLabels
    | LinkedPages
)


@dataclass(frozen=True)
class Kind:
    """`from_jobs` and `to_project` are lookups. `stays` tells the owner what does not go with it."""

    model: type[Binnable]
    noun: str
    from_jobs: Sequence[str] = ()
    stays: str = ""
    to_project: str = "dataset__project"

    def of(self, projects: Iterable[int] | QuerySet) -> QuerySet:
        return self.model._base_manager.filter(**{f"{self.to_project}__in": projects})


_IN_A_DATASET = [
    f"{each.name}__dataset" for each in Job._meta.related_objects if hasattr(each.related_model, "dataset")
]
KINDS = {
    "project": Kind(Project, "project", ["project"], to_project="pk"),
    "dataset": Kind(Dataset, "dataset", _IN_A_DATASET, to_project="project"),
    "round": Kind(Round, "round", ["round"], "Gold sets that were frozen from it stay."),
    "gold": Kind(
        GoldSet,
        "gold set",
        ["classifier__levels__gold"],
        "Runs stay, without their scores against it. So do coders' answers.",
    ),
    "study": Kind(Study, "study"),
    "experiment": Kind(Experiment, "experiment", ["run__experiment"]),
    "run": Kind(Run, "run", ["run"], "Runs, stories and studies that were made from it stay."),
    "story": Kind(Story, "story", stays="Its posts stay in the dataset, and studies keep their own copy."),
    "classifier": Kind(Classifier, "classifier", ["classifier"], "The labels that it gave stay."),
    "model-labels": Kind(ModelLabels, "set of model labels", ["model_labels"], "People's labels stay."),
    "linked-pages": Kind(LinkedPages, "batch of linked pages", ["linked_pages"]),
}
BINNED_JOBS = Q(
    *((f"{path}__deleted_at__isnull", False) for kind in KINDS.values() for path in kind.from_jobs),
    _connector=Q.OR,
)


def kind_of(thing: Binnable) -> Kind:
    return next(kind for kind in KINDS.values() if isinstance(thing, kind.model))


def owned_by(user: User, kind: Kind) -> QuerySet:
    return kind.of(user.memberships.filter(role=Role.OWNER).values("project"))


def restorable(things: QuerySet) -> QuerySet:
    return things.filter(deleted_at__gt=timezone.now() - KEPT)


def expired(things: QuerySet) -> QuerySet:
    return things.filter(deleted_at__lte=timezone.now() - KEPT)


def project_of(thing: Binnable) -> Project:
    if isinstance(thing, Project):
        return thing
    return thing.project if isinstance(thing, Dataset) else thing.dataset.project


def binned_parent(thing: Binnable) -> Binnable | None:
    """The outermost thing in the bin that this one cannot be used without."""
    parents: list[Binnable] = [] if isinstance(thing, Project) else [project_of(thing)]
    if not isinstance(thing, Project | Dataset):
        parents.append(thing.dataset)
    if isinstance(thing, Classifier):
        parents += [level.gold for level in thing.levels.all()]
    return next((parent for parent in parents if parent.deleted_at), None)


@transaction.atomic
def put_in_bin(thing: Binnable) -> None:
    _row(thing).filter(deleted_at=None).update(deleted_at=timezone.now())
    lifecycle.cancel(jobs_of(thing))


@transaction.atomic
def take_out(thing: Binnable) -> None:
    if parent := binned_parent(thing):
        raise InputError(f"Restore the {kind_of(parent).noun} “{parent}” first. It is in the bin too.")
    restorable(_row(thing)).update(deleted_at=None)
    if isinstance(thing, Round | Dataset):
        blind_again(Round.objects.filter(pk=thing.pk) if isinstance(thing, Round) else thing.rounds.all())


def give_up(thing: Binnable) -> None:
    """End its time in the bin now."""
    delete_bundles_of(thing)
    restorable(_row(thing)).update(deleted_at=timezone.now() - KEPT)


def jobs_of(thing: Binnable) -> QuerySet[Job]:
    keys = Q(pk__in=[])
    for path in kind_of(thing).from_jobs:
        keys |= Q(pk__in=Job.objects.filter(**{path: thing}).values("pk"))
    if isinstance(thing, Dataset):
        keys |= Q(url__startswith=thing.get_absolute_url())  # of results that an erasure has deleted
    return Job.objects.filter(keys)


def bundles_of(thing: Binnable) -> QuerySet[Bundle]:
    """The stored bundles that were written between its making and its deleting."""
    bundles = (
        project_of(thing).bundles.exclude(file="").filter(created_at__lt=thing.deleted_at or timezone.now())
    )
    return bundles if isinstance(thing, Story) else bundles.filter(job__finished_at__gte=thing.created_at)


def delete_bundles_of(thing: Binnable) -> None:
    for bundle in bundles_of(thing):
        files.delete(bundle.file)
        Bundle.objects.filter(pk=bundle.pk).update(file="")


def refuse_if_it_holds_the_binned(bundle: Bundle) -> None:
    for thing in _in_the_bin(bundle.project_id):
        if bundles_of(thing).filter(pk=bundle.pk).exists():
            raise PermissionDenied(
                f"This bundle holds work that is now in the bin ({kind_of(thing).noun}). "
                "Make a new bundle, or have an owner restore it."
            )


def _in_the_bin(project_id: int) -> Iterator[Binnable]:
    for kind in KINDS.values():
        yield from kind.of([project_id]).exclude(deleted_at=None)


def _row(thing: Binnable) -> QuerySet:
    return type(thing)._base_manager.filter(pk=thing.pk)
