import secrets
from pathlib import Path, PurePosixPath

import orjson
import polars as pl
from django.db import models
from django.dispatch import Signal
from django.urls import reverse
from django.utils.functional import cached_property

from topicsite import files
from topicsite.jobs.models import Job
from topicsite.projects.models import Project, User

# With `upload`, `version` and `labels`, in the import's last transaction. Receivers may add to its report.
labels_imported = Signal()


class Datasets(models.QuerySet["Dataset"]):
    def ready(self) -> "Datasets":
        """Those with a finished import that are not in the bin."""
        return self.filter(version__gt=0, deleted_at=None)


class Dataset(models.Model):
    project = models.ForeignKey(Project, models.CASCADE, related_name="datasets")
    name = models.CharField(max_length=120)
    is_synthetic = models.BooleanField(default=False)
    is_pseudonymised = models.BooleanField(default=False)
    # It came in a pseudonymised bundle: its labels and results were made on the posts as they were before.
    has_bundle_pseudonyms = models.BooleanField(db_default=False)
    erased_from_at = models.DateTimeField(null=True)
    version = models.PositiveIntegerField(default=0)
    # The highest number of a gold set that was deleted for good. A paper may cite it, so it stays taken.
    spent_gold_number = models.PositiveIntegerField(db_default=0)
    created_at = models.DateTimeField(auto_now_add=True)
    deleted_at = models.DateTimeField(null=True)

    objects = Datasets.as_manager()

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse("dataset", args=[self.pk])

    @cached_property
    def current(self) -> "Version":
        return self.versions.get(number=self.version)

    @property
    def folder(self) -> str:
        """Where every stored file of the dataset goes, its runs' too."""
        return f"projects/{self.project_id}/datasets/{self.pk}"


class Version(models.Model):
    """The dataset as one import left it. Only an erasure changes it."""

    dataset = models.ForeignKey(Dataset, models.CASCADE, related_name="versions")
    number = models.PositiveIntegerField()
    post_count = models.PositiveIntegerField()
    extra_columns = models.JSONField(default=list)
    profile = models.JSONField()
    posts_file = models.CharField(max_length=200)
    index_file = models.CharField(max_length=200)
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["dataset", "number"], name="one_version_a_number")]

    @property
    def frame(self) -> pl.DataFrame:
        """Its posts, oldest first, in the columns of `snapshot.SCHEMA`. `key` is a Post's primary key."""
        return files.load_frame(self.posts_file)

    @property
    def search_index(self) -> pl.DataFrame:
        return files.load_frame(self.index_file)


class Post(models.Model):
    """A post belongs to the version that brought it, and to every later one."""

    dataset = models.ForeignKey(Dataset, models.CASCADE, related_name="posts", db_index=False)
    version = models.PositiveIntegerField()
    source_id = models.TextField()
    created_at = models.DateTimeField(null=True)
    time_is_from_id = models.BooleanField(default=False)
    author = models.TextField(blank=True)
    text = models.TextField()
    reply_to = models.TextField(blank=True)
    retweet_of = models.TextField(blank=True)
    quote_of = models.TextField(blank=True)
    label = models.TextField(blank=True)
    language = models.TextField(blank=True)
    # Lists, one entry a line.
    mentions = models.TextField(blank=True)
    hashtags = models.TextField(blank=True)
    urls = models.TextField(blank=True)
    # A JSON object, as text, because PostgreSQL's JSON type would reorder the columns.
    extra = models.TextField(blank=True)
    is_context = models.BooleanField(default=False)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["dataset", "source_id", "is_context"], name="one_post_an_id")
        ]

    def get_absolute_url(self) -> str:
        return reverse("post", args=[self.dataset_id, self.pk])

    @property
    def columns(self) -> dict[str, str]:
        """The source's further columns."""
        return orjson.loads(self.extra) if self.extra else {}


def new_secret() -> str:
    return secrets.token_hex(32)


class HashKey(models.Model):
    """The key of a project's pseudonyms and tombstones. No page or export shows it."""

    project = models.OneToOneField(Project, models.CASCADE, related_name="+")
    secret = models.CharField(max_length=64, default=new_secret)


class Tombstone(models.Model):
    """A keyed hash of something erased, by which later imports know it."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="+", db_index=False)
    digest = models.CharField(max_length=32)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["project", "digest"], name="one_tombstone_a_digest")]


class Upload(models.Model):
    """Files on their way into a dataset: previewed while `job` is None, then imported."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="uploads")
    dataset = models.ForeignKey(Dataset, models.CASCADE, null=True, related_name="uploads")
    uploaded_by = models.ForeignKey(User, models.SET_NULL, null=True, related_name="+")
    files = models.JSONField()
    options = models.JSONField(default=dict)
    job = models.OneToOneField(Job, models.RESTRICT, null=True, related_name="upload")
    report = models.JSONField(default=dict)
    rejected_file = models.CharField(max_length=200, blank=True)
    created_at = models.DateTimeField(auto_now_add=True)

    def get_absolute_url(self) -> str:
        return reverse("upload", args=[self.project_id, self.pk])

    @property
    def title(self) -> str:
        first = PurePosixPath(self.files[0]).name
        return first if len(self.files) == 1 else f"{first} and {len(self.files) - 1} more"

    def paths(self) -> list[Path]:
        return [files.local_path(name) for name in self.files]
