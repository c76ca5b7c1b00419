"""The job that imports an uploaded bundle."""

from functools import partial

from django.conf import settings
from django.core.files import File
from django.db import transaction

from analysis.bundle.archive import opened
from analysis.bundle.loading import Import
from analysis.bundle.models import BundleImport
from annotation.datasets.derived import make_ready
from topicsite import disk, files
from topicsite.deleting import delete
from topicsite.errors import InputError
from topicsite.jobs.lifecycle import submit
from topicsite.jobs.models import Job
from topicsite.jobs.work import Work
from topicsite.projects.models import Project, Role, User


def receive(user: User, file: File) -> BundleImport:
    """Refuses at once what is no bundle, or is past a limit."""
    stored = files.save("bundles", "bundle.zip", file)
    with files.deleted_on_failure(stored), opened(files.local_path(stored)), transaction.atomic():
        job = submit("bundle_import", None, user, "Import a bundle")
        return user.bundle_imports.create(file=stored, job=job)


def perform(work: Work) -> None:
    upload = BundleImport.objects.get(job=work.job)
    with work.writing():
        _remove_project(upload)
        project = upload.project = Project.objects.create(name="Being imported")
        upload.save(update_fields=["project"])
    with opened(files.local_path(upload.file)) as archive:
        disk.require_room(settings.HOME, 2 * archive.size)
        Import(archive, project, work.writing).load(work.progress)
    for dataset in project.datasets.ready():
        make_ready(dataset)
    with work.finishing():
        if upload.user is None:
            raise InputError("The account that uploaded it has been deleted.")
        project.memberships.create(user=upload.user, role=Role.OWNER)
        _remove_upload(upload)


def clean_up(job: Job) -> None:
    upload = BundleImport.objects.get(job=job)
    _remove_project(upload)
    _remove_upload(upload)


def _remove_project(upload: BundleImport) -> None:
    if project := upload.project:
        delete(project)
        upload.project = None


def _remove_upload(upload: BundleImport) -> None:
    transaction.on_commit(partial(files.delete, upload.file))
    BundleImport.objects.filter(pk=upload.pk).update(file="")
