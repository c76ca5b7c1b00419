from functools import cached_property
from typing import Any

from django.db import models
from django.dispatch import receiver
from django.urls import reverse

from annotation.datasets.models import Dataset
from topicsite.deleting import before_deleting
from topicsite.jobs.models import Job
from topicsite.projects.models import Project, User
from topicsite.stored.registry import bin_of, stored_as, tables

LOOK_UP = "erasure_look_up"


class Erasure(models.Model):
    """A request to erase a post or an author from a project, and then its receipt, which names neither.

    A row whose job is of the kind `LOOK_UP` erases nothing: it holds the counts for a confirmation.
    """

    project = models.ForeignKey(Project, models.CASCADE, related_name="erasures")
    job = models.OneToOneField(Job, models.RESTRICT, related_name="erasure")
    # One of these two, until it has been erased.
    post_key = models.BigIntegerField(null=True)
    author = models.TextField(blank=True)
    is_of_author = models.BooleanField()
    # [what, how many] pairs; for a look-up, [dataset, asked for, copies, others changed] rows.
    counts = models.JSONField(default=list)
    # [what, when] pairs: the copies that it could not reach.
    unreached = models.JSONField(default=list)
    created_by = models.ForeignKey(User, models.SET_NULL, null=True, related_name="+")
    created_at = models.DateTimeField(auto_now_add=True)
    erased_at = models.DateTimeField(null=True)

    class Meta:
        ordering = ["-pk"]

    def get_absolute_url(self) -> str:
        return reverse("erasure", args=[self.project_id, self.pk])


class Mark(models.Model):
    """Says that an erasure changed one result."""

    dataset = models.ForeignKey(Dataset, models.CASCADE, related_name="marks")
    erasure = models.ForeignKey(Erasure, models.SET_NULL, null=True, related_name="marks")
    # How many it lost; none where posts only had a name taken out.
    posts = models.PositiveIntegerField()
    made_at = models.DateTimeField(auto_now_add=True)
    # The result's key, under the name of its table in a bundle.
    about = models.JSONField(default=dict)

    class Meta:
        ordering = ["pk"]

    @cached_property
    def result(self) -> Any:
        found = (each.all().filter(pk=self.about[t.name]) for each, t in tables() if t.name in self.about)
        return next((row for rows in found for row in rows), None)

    @property
    def title(self) -> str:
        return bin_of(self.result).safe_title(self.result)

    @property
    def noun(self) -> str:
        return bin_of(self.result).noun


def about(model: Any, key: int) -> dict[str, int]:
    table = stored_as(model).table
    return {table.name: key} if table else {}


@receiver(before_deleting)
def _delete_marks(thing: Any, **_: Any) -> None:
    Mark.objects.filter(about=about(type(thing), thing.pk)).delete()
