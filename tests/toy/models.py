from django.db import models

from annotation.datasets.models import Dataset
from topicsite.jobs.models import Job


class Shortlist(models.Model):
    dataset = models.ForeignKey(Dataset, models.CASCADE, related_name="+")
    job = models.OneToOneField(Job, models.RESTRICT, related_name="shortlist")
    remark = models.TextField()
    post_count = models.PositiveIntegerField()
    file = models.CharField(max_length=200)
    deleted_at = models.DateTimeField(null=True)

    def __str__(self):
        return f"Shortlist {self.pk}"

    def get_absolute_url(self):
        return f"{self.dataset.get_absolute_url()}shortlists/{self.pk}/"
