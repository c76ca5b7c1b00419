from django.db import models
from django.urls import reverse
from django.utils.text import slugify

from topicsite.jobs.models import Job
from topicsite.projects.models import Project, User


class Form(models.TextChoices):
    IDS = "ids-only", "Ids only"
    PSEUDONYMISED = "pseudonymised", "Pseudonymised"
    FULL = "full", "Full"


class Bundle(models.Model):
    """A project written to one archive."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="bundles")
    job = models.OneToOneField(Job, models.RESTRICT, related_name="bundle")
    form = models.CharField(max_length=20, choices=Form)
    # Keys from `team_names`: where its maker chose a pseudonym for a name.
    replaced = models.JSONField(default=list)
    # Empty until it is written, and again once it is deleted. The row stays for erasures to list.
    file = models.CharField(max_length=200, blank=True)
    size = models.BigIntegerField(default=0)
    sha256 = models.CharField(max_length=64, blank=True)
    created_at = models.DateTimeField(auto_now_add=True)
    downloaded_at = models.DateTimeField(null=True)

    class Meta:
        ordering = ["-pk"]

    def get_absolute_url(self) -> str:
        return reverse("bundle", args=[self.project_id])

    @property
    def file_name(self) -> str:
        return f"{slugify(self.project.name) or 'project'}-{self.form}-{self.created_at:%Y-%m-%d}.zip"


class BundleImport(models.Model):
    """An uploaded bundle. Its project has no member, so nobody sees it, until the job has finished."""

    user = models.ForeignKey(User, models.SET_NULL, null=True, related_name="bundle_imports")
    job = models.OneToOneField(Job, models.RESTRICT, related_name="bundle_import")
    file = models.CharField(max_length=200)
    project = models.ForeignKey(Project, models.SET_NULL, null=True, related_name="+")

    def get_absolute_url(self) -> str:
        return reverse("bundle_import", query={"import": self.pk})
