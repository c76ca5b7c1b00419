from typing import Any

import polars as pl
from django.db import models
from django.db.models.signals import post_delete
from django.dispatch import receiver
from django.urls import reverse

from annotation.datasets.categories import Labels
from annotation.datasets.models import Dataset, Version
from topicsite import files
from topicsite.bin import Binnable, OutsideTheBin
from topicsite.projects.models import User


class Source(models.TextChoices):
    IMPORT = "import", "Imported column"
    CODERS = "coders", "Coders"
    HASHTAGS = "hashtags", "Hashtags"
    TEACHING = "teaching", "Teaching round"


class ForTests(OutsideTheBin["GoldSet"]):
    """It is behind `dataset.gold_sets`, so no page can score or correct by what a classifier asked for."""

    def get_queryset(self) -> models.QuerySet["GoldSet"]:
        return super().get_queryset().exclude(source=Source.TEACHING)


class GoldSet(Binnable):
    """Labels frozen under a number, so that a later label never moves a published score."""

    dataset = models.ForeignKey(Dataset, models.CASCADE, related_name="gold_sets")
    version = models.ForeignKey(Version, models.CASCADE, related_name="+")
    number = models.PositiveIntegerField()
    name = models.CharField(max_length=200)
    source = models.CharField(max_length=20, choices=Source)
    description = models.TextField(blank=True)
    post_count = models.PositiveIntegerField()
    # [label, posts] pairs, commonest first. A label's place in this list is its number and colour.
    classes = models.JSONField()
    # Hashtags that give these labels away; only a run that masked them all may be scored against the set.
    masked_hashtags = models.JSONField(default=list)
    # For a probability sample that was coded in full: its `filter`, whether it was drawn `by_copies`, and
    # how many texts were `drawn`, `certain` (taken from earlier rounds), `skipped` and `piloted` (left out
    # and uncoded), with the last two's keys under `uncoded`. Otherwise None, and it gives no shares.
    sample = models.JSONField(null=True)
    sample_objection = models.TextField(blank=True, db_default="")
    file = models.CharField(max_length=200)
    created_by = models.ForeignKey(User, models.SET_NULL, null=True, related_name="+")
    created_at = models.DateTimeField(auto_now_add=True)

    for_tests = ForTests()

    class Meta:
        ordering = ["-number"]
        constraints = [models.UniqueConstraint(fields=["dataset", "number"], name="one_gold_set_a_number")]

    def __str__(self) -> str:
        return f"Gold {self.number}: {self.name}"

    def get_absolute_url(self) -> str:
        return reverse("gold", args=[self.dataset_id, self.number])

    def posts_url(self, **query: int) -> str:
        return reverse("gold_posts", args=[self.dataset_id, self.number], query=query)

    @property
    def frame(self) -> pl.DataFrame:
        """`key` and `label` of each post.

        A set from coders also has `asked`, the key of the identical text that they saw, and
        `probability`, that text's chance of being drawn.
        """
        return files.load_frame(self.file)

    @property
    def labels(self) -> list[str]:
        return [label for label, _ in self.classes]

    @property
    def categories(self) -> Labels:
        return Labels(self, self.file, f"gold_{self.number}")

    @property
    def can_test(self) -> bool:
        return self.source != Source.TEACHING

    @property
    def why_no_sample(self) -> str:
        """Why shares cannot be estimated from the set; empty if they can."""
        if self.sample is not None:
            return ""
        if self.source not in (Source.CODERS, Source.TEACHING):
            return "Its labels did not come from a round of coding."
        return self.sample_objection or "It was not frozen as a random sample. Freeze its round again."

    @property
    def sample_size(self) -> int:
        """The texts of its sample, skipped ones included. An erasure makes it smaller."""
        return self.frame["asked"].n_unique() + self.sample["skipped"] if self.sample else 0


@receiver(post_delete, sender=GoldSet)
def _keep_the_number_taken(instance: GoldSet, **_: Any) -> None:
    dataset = Dataset.objects.filter(pk=instance.dataset_id, spent_gold_number__lt=instance.number)
    dataset.update(spent_gold_number=instance.number)
