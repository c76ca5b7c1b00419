import polars as pl
from django.db import models
from django.urls import reverse

from annotation.datasets.models import Dataset
from topicsite import files
from topicsite.bin import Binnable
from topicsite.jobs.models import Job

LONGEST_DESCRIPTION = 400


class Sourced(models.Model):
    """Posts that were taken from a search, a label or a topic."""

    origin = models.TextField()
    # Of the run that has the topic. No foreign key, since the run's number outlasts it.
    run_key = models.BigIntegerField(null=True)

    class Meta:
        abstract = True

    @property
    def made_from(self) -> str:
        return origin_in_words(self.origin, self.run_key)


def origin_in_words(origin: str, run_key: int | None) -> str:
    return f"Run {run_key}, {origin}" if run_key else origin[:1].upper() + origin[1:]


class Story(Sourced, Binnable):
    """Some posts about one happening, with the sentence that judges will read."""

    dataset = models.ForeignKey(Dataset, models.CASCADE, related_name="stories")
    description = models.CharField(max_length=LONGEST_DESCRIPTION, blank=True)
    post_count = models.PositiveIntegerField()
    # The `key` of every post that it has ever held, and whether that post `is_in` it now.
    file = models.CharField(max_length=200)

    class Meta:
        ordering = ["pk"]
        verbose_name_plural = "stories"

    def __str__(self) -> str:
        return self.description or f"Story {self.pk}"

    def get_absolute_url(self) -> str:
        return reverse("story", args=[self.dataset_id, self.pk])

    @property
    def keys(self) -> pl.Series:
        return files.load_frame(self.file).filter("is_in")["key"]

    @property
    def removed_keys(self) -> pl.Series:
        return files.load_frame(self.file).filter(~pl.col("is_in"))["key"]


class Split(Sourced):
    """Some posts cut into parts, each of which can be kept as a story."""

    dataset = models.ForeignKey(Dataset, models.CASCADE, related_name="splits")
    job = models.OneToOneField(Job, models.RESTRICT, related_name="split")
    k = models.PositiveSmallIntegerField(null=True)
    # Each post's `key` and, once the job is done, its `part`.
    file = models.CharField(max_length=200)
    # For each part its `size`, its `terms`, the key of its `lead` post and, once kept, its `story`.
    parts = models.JSONField(default=list)

    class Meta:
        ordering = ["-pk"]

    def get_absolute_url(self) -> str:
        return reverse("split", args=[self.dataset_id, self.pk])

    def keys_of(self, part: int) -> pl.Series:
        return files.load_frame(self.file).filter(part=part)["key"]
