"""Following a job, and cancelling it."""

from datetime import datetime
from typing import Any

from django.db.models import QuerySet
from django.shortcuts import get_object_or_404
from ninja import Field, Query, Router, Schema

from analysis.api.access import ANALYST, Request
from analysis.api.schemas import Newest
from topicsite.jobs import lifecycle, models

router = Router(tags=["Jobs"])


class Imported(Schema):
    added: int
    skipped: int = Field(description="Posts that the dataset had already.")
    completed: int = Field(0, description="Known posts that the files said more about.")
    in_conflict: int = 0
    removed: int = 0
    duplicates: int = Field(description="Posts that the files repeat.")
    rejected: int
    first_rejected: list[tuple[str, int, str]] = Field(description="The file, line and cause of each.")
    notes: list[str] = Field(description="How the files were read.")


class Job(Schema):
    id: int
    kind: str
    title: str
    state: models.State
    is_active: bool = Field(description="Whether it is queued or running.")
    has_no_worker: bool = Field(description="If so, it waits until a worker is started.")
    stage: str
    progress: float = Field(description="From 0 to 1.")
    error: str = Field(description="Why it failed.")
    queued_at: datetime
    finished_at: datetime | None
    dataset: int | None = Field(description="Of an import or a run.")
    run: int | None
    imported: Imported | None = Field(description="Once an import is done.")

    @staticmethod
    def resolve_dataset(job: Any) -> int | None:
        owner = getattr(job, "run", None) or getattr(job, "upload", None)
        return owner and owner.dataset_id

    @staticmethod
    def resolve_run(job: Any) -> int | None:
        return job.run.pk if hasattr(job, "run") else None

    @staticmethod
    def resolve_imported(job: Any) -> dict[str, Any] | None:
        return (job.upload.report or None) if job.kind == "import" and job.is_done else None


@router.get("/jobs", auth=ANALYST, response=list[Job], summary="The project's jobs, newest first")
def jobs(request: Request, asked: Query[Newest]) -> list[models.Job]:
    return asked.of(_jobs(request))


@router.get("/jobs/{int:job_id}", auth=ANALYST, response=Job, summary="Follow a job")
def job(request: Request, job_id: int) -> models.Job:
    """Ask every second or so while it `is_active`."""
    return get_object_or_404(_jobs(request), pk=job_id)


@router.post("/jobs/{int:job_id}/cancel", auth=ANALYST, response=Job, summary="Cancel a job")
def cancel(request: Request, job_id: int) -> models.Job:
    """One that has ended stays as it is."""
    lifecycle.cancel(models.Job.objects.filter(pk=job(request, job_id).pk))
    return job(request, job_id)


def _jobs(request: Request) -> QuerySet[models.Job]:
    return models.shown_jobs(request.membership.project).select_related("run", "upload")
