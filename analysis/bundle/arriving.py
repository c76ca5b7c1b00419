"""The job that imports an uploaded bundle."""

from functools import partial

from django.conf import settings
from django.core.files import File
from django.db import transaction

from analysis.bundle.archive import opened
from analysis.bundle.loading import Import
from analysis.bundle.models import Arrival
from topicsite import disk, files
from topicsite.errors import InputError
from topicsite.jobs.lifecycle import submit
from topicsite.jobs.models import Job
from topicsite.jobs.work import Work
from topicsite.projects.models import Project, Role, User


def receive(user: User, file: File) -> Arrival:
    """Refuses at once what is no bundle, or is past a limit."""
    stored = files.save("bundles", "bundle.zip", file)
    try:
        with opened(files.local_path(stored)), transaction.atomic():
            return user.arrivals.create(
                file=stored, job=submit("bundle_import", None, user, "Import a bundle")
            )
    except BaseException:
        files.delete(stored)
        raise


def perform(work: Work) -> None:
    arrival = Arrival.objects.get(job=work.job)
    with work.writing():
        _remove_project(arrival)
        project = arrival.project = Project.objects.create(name="Arriving")
        arrival.save(update_fields=["project"])
    with opened(files.local_path(arrival.file)) as archive:
        disk.require_room(settings.HOME, 2 * archive.size)
        Import(archive, project, work.writing).load(work.progress)
    with work.finishing():
        if arrival.user is None:
            raise InputError("The account that uploaded it has been deleted.")
        project.memberships.create(user=arrival.user, role=Role.OWNER)
        _remove_upload(arrival)


def clean_up(job: Job) -> None:
    arrival = Arrival.objects.get(job=job)
    _remove_project(arrival)
    _remove_upload(arrival)


def _remove_project(arrival: Arrival) -> None:
    if project := arrival.project:
        transaction.on_commit(partial(files.delete_folder, project.folder))
        project.delete()
        arrival.project = None


def _remove_upload(arrival: Arrival) -> None:
    transaction.on_commit(partial(files.delete, arrival.file))
    Arrival.objects.filter(pk=arrival.pk).update(file="")
