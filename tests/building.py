"""Projects' contents, made through the product's own functions."""

import io
import json

from django.core.files import File

from annotation.datasets import uploading
from annotation.datasets.models import Dataset
from annotation.formats import ReadOptions
from topicsite.jobs import lifecycle, work
from topicsite.jobs.kinds import QUEUES
from topicsite.jobs.models import Job


def work_off(queues=QUEUES):
    """Do every queued job in this process, as a worker's child would. Gives the jobs as they ended."""
    ended = []
    while job := next(filter(None, (lifecycle.claim(queue, "test") for queue in queues)), None):
        work.attempt(job)
        work.clean_up(job)
        ended.append(Job.objects.get(pk=job.pk))
    return ended


def import_file(project, content, name="posts.csv", dataset=None):
    """Upload and import bytes. Gives the upload, whether or not its job succeeded."""
    owner = project.memberships.order_by("-role", "pk").first().user
    upload = uploading.receive(project, owner, [File(io.BytesIO(content), name)], dataset)
    uploading.start_import(upload, name.split(".")[0], ReadOptions())
    work_off()
    return project.uploads.get(pk=upload.pk)


def import_rows(project, rows, dataset=None):
    """A dataset from dicts with the columns of `topicsite convert`."""
    lines = "".join(json.dumps(row) + "\n" for row in rows)
    upload = import_file(project, lines.encode(), "posts.jsonl", dataset)
    assert upload.job.is_done, upload.job.error
    return Dataset.objects.get(pk=upload.dataset_id)
