from datetime import timedelta
from typing import Any

from django.conf import settings
from django.db import models
from django.db.models.expressions import Combinable
from django.db.models.functions import Now
from django.urls import reverse
from django.utils import timezone

from topicsite.projects.models import Project, User
from topicsite.stored.registry import bins, stored_as


def stale_before() -> Combinable:
    """By the database's clock, since workers' clocks may differ."""
    return Now() - timedelta(seconds=settings.JOB_STALE_SECONDS)


class State(models.TextChoices):
    QUEUED = "queued"
    RUNNING = "running"
    DONE = "done"
    FAILED = "failed"
    CANCELLED = "cancelled"


ACTIVE = (State.QUEUED, State.RUNNING)
STOPPED = (State.FAILED, State.CANCELLED)


def binned_jobs() -> models.Q:
    """The condition that a job's owner is in the bin, alone or with something else."""
    paths, binnable = ["project"], {stored.model for stored, _ in bins()} - {Project}
    for owner in Job._meta.related_objects:
        paths += [owner.name] if owner.related_model in binnable else []
        parents = stored_as(owner.related_model).parents
        paths += [f"{owner.name}__{path}" for model, path in parents.items() if model in binnable]
    return models.Q(*((f"{path}__deleted_at__isnull", False) for path in paths), _connector=models.Q.OR)


def outside_the_bin(jobs: "models.QuerySet[Job]") -> "models.QuerySet[Job]":
    return jobs.exclude(pk__in=jobs.filter(binned_jobs()).values("pk"))


class Job(models.Model):
    """Background work. This row is the truth; a Celery message only tells a worker to look."""

    project = models.ForeignKey(Project, models.CASCADE, null=True, related_name="jobs")
    created_by = models.ForeignKey(User, models.SET_NULL, null=True, related_name="+")
    kind = models.CharField(max_length=40)
    queue = models.CharField(max_length=20)
    title = models.CharField(max_length=300)
    # A job's key, but no foreign key: a part must outlive a deleted job until its files are gone.
    part_of = models.BigIntegerField(null=True, db_index=True)
    state = models.CharField(max_length=10, choices=State, default=State.QUEUED)
    stage = models.CharField(max_length=200, blank=True)
    progress = models.FloatField(default=0)
    error = models.TextField(blank=True)
    attempts = models.PositiveSmallIntegerField(default=0)
    token = models.CharField(max_length=32, blank=True)
    worker = models.CharField(max_length=300, blank=True)
    queued_at = models.DateTimeField(default=timezone.now)
    started_at = models.DateTimeField(null=True)
    heartbeat_at = models.DateTimeField(null=True)
    finished_at = models.DateTimeField(null=True)

    class Meta:
        indexes = [models.Index(fields=["state", "queue", "queued_at"])]

    def get_absolute_url(self) -> str:
        return str(self.owner.get_absolute_url()) if self.owner else reverse("jobs", args=[self.project_id])

    @property
    def owner(self) -> Any:
        """The row that it works on, whose `job` it is. The site's chores have none."""
        owners = (getattr(self, each.name, None) for each in self._meta.related_objects)
        return next(filter(None, owners), None)

    @property
    def is_active(self) -> bool:
        return self.state in ACTIVE

    @property
    def is_done(self) -> bool:
        return self.state == State.DONE

    @property
    def has_stopped(self) -> bool:
        return self.state in STOPPED

    @property
    def seconds(self) -> float | None:
        if self.started_at is None:
            return None
        return max(0.0, ((self.finished_at or timezone.now()) - self.started_at).total_seconds())

    @property
    def seconds_left(self) -> float | None:
        """None until there is enough progress to go by."""
        if self.state != State.RUNNING or self.progress < 0.03 or not self.seconds:
            return None
        return self.seconds * (1 - self.progress) / self.progress

    def queue_position(self) -> int:
        earlier = models.Q(queued_at__lt=self.queued_at) | models.Q(queued_at=self.queued_at, pk__lt=self.pk)
        return Job.objects.filter(earlier, queue=self.queue, state=State.QUEUED, part_of=None).count() + 1

    def has_no_worker(self) -> bool:
        return self.is_active and not Worker.objects.alive().filter(queue=self.queue).exists()


def shown_jobs(project: Project) -> "models.QuerySet[Job]":
    return outside_the_bin(project.jobs.filter(part_of=None))


def abandoned_parts() -> "models.QuerySet[Job]":
    """Those of jobs that have ended, or are gone."""
    active = Job.objects.filter(state__in=ACTIVE).values("pk")
    return Job.objects.filter(part_of__isnull=False).exclude(part_of__in=active)


class Workers(models.QuerySet["Worker"]):
    def alive(self) -> "Workers":
        return self.filter(seen_at__gt=stale_before())

    def idle(self, queue: str) -> "Workers":
        busy = Job.objects.filter(state=State.RUNNING).values("worker")
        return self.alive().filter(queue=queue).exclude(name__in=busy)


class Worker(models.Model):
    name = models.CharField(max_length=300, unique=True)
    host = models.CharField(max_length=255)
    queue = models.CharField(max_length=20)
    seen_at = models.DateTimeField()

    objects = Workers.as_manager()
