from django.db import models
from django.urls import reverse

from annotation.datasets.models import Dataset
from topicsite.jobs.models import Job
from topicsite.projects.models import User


class Report(models.Model):
    """A dataset's report as a job wrote it. Each person has their own, since each chooses what goes in."""

    dataset = models.ForeignKey(Dataset, models.CASCADE, related_name="reports")
    # Not the job's, which names whoever started it last.
    created_by = models.ForeignKey(User, models.SET_NULL, null=True, related_name="+")
    job = models.OneToOneField(Job, models.RESTRICT, related_name="report")
    # What `ContentsForm` was sent. Empty for the usual contents.
    choices = models.JSONField(default=dict)
    # Empty until it is written, and again after an erasure.
    file = models.CharField(max_length=200, blank=True)
    size = models.BigIntegerField(default=0)
    # The project just before the job read it, by `freshness.digest_of` and `freshness.work_in`.
    digest = models.CharField(max_length=64, blank=True)
    work = models.JSONField(default=list)

    def get_absolute_url(self) -> str:
        return reverse("report", args=[self.dataset_id])
