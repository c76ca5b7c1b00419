"""The job by which `topicsite doctor` proves that a worker shares the site's database and files."""

from django.core.files.storage import default_storage

from topicsite.errors import InputError
from topicsite.jobs.work import Work


def perform(work: Work) -> None:
    if not default_storage.exists(work.job.title):
        raise InputError(
            f"Worker {work.job.worker} cannot see the site's files. Give it the same TOPICSITE_FILES."
        )
    with work.finishing():
        pass
