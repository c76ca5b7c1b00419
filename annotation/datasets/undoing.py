"""Takes a dataset's last import back. The version goes at once, and a job clears its rows away."""

from collections.abc import Iterator
from itertools import chain
from typing import Any

from django.db import transaction
from django.db.models import Model

from annotation.datasets.importing import clean_up, reserve
from annotation.datasets.models import Dataset, EarlierCopy, Post, Upload, Version, import_undone
from topicsite.errors import InputError
from topicsite.jobs.lifecycle import submit
from topicsite.jobs.models import ACTIVE, State
from topicsite.jobs.work import Work
from topicsite.projects.models import Role, User
from topicsite.references import referring_to

__all__ = ["clean_up", "last_import", "may_undo", "perform", "undo"]


def last_import(dataset: Dataset) -> Upload | None:
    """The one that made the current version, unless that is the first: deleting the dataset undoes that."""
    if dataset.version < 2:
        return None
    done = dataset.uploads.filter(job__kind="import", job__state=State.DONE).order_by(
        "-job__finished_at", "-pk"
    )
    return next((upload for upload in done if upload.made_a_version), None)


def may_undo(upload: Upload, user: User) -> bool:
    return (
        upload.uploaded_by == user or upload.project.memberships.filter(user=user, role=Role.OWNER).exists()
    )


@transaction.atomic
def undo(upload: Upload, user: User) -> None:
    dataset = Dataset.objects.select_for_update().get(uploads=upload)
    if upload != last_import(dataset):
        raise InputError("Only the last import that changed a dataset can be undone, and not its first.")
    if dataset.uploads.filter(job__state__in=ACTIVE).exists():
        raise InputError("Another import into this dataset is under way. Wait for it, or cancel it.")
    version = dataset.current
    answers: list[tuple[Any, Any]] = import_undone.send(Upload, upload=upload, version=version, user=user)
    resting = {*chain(*(models for _, models in answers)), *_referring(version)}
    if kinds := sorted(str(model._meta.verbose_name_plural) for model in resting):
        raise InputError(
            f"This import cannot be undone, because work rests on it: {', '.join(kinds)}. "
            "Delete that work first, and from the bin too."
        )
    version.delete()
    Dataset.objects.filter(pk=dataset.pk).update(version=version.number - 1)
    finished, title = upload.job, f"Undo the import of {upload.title}"
    upload.job = submit("undo_import", upload.project, user, title)
    upload.report = {}
    upload.save(update_fields=["job", "report"])
    if finished:
        finished.delete()


def perform(work: Work) -> None:
    reserve(work)
    with work.finishing():
        pass


def _referring(version: Version) -> Iterator[type[Model]]:
    yield from referring_to(Version, pk=version.pk)
    to_posts = referring_to(Post, dataset=version.dataset_id, version=version.number, version__gt=1)
    yield from (model for model in to_posts if model is not EarlierCopy)
