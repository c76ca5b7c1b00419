"""Every change of a job's state. Each is one conditional UPDATE, so racing processes cannot both win."""

import logging
import secrets
from collections.abc import Sequence
from functools import partial

from django.db import transaction
from django.db.models import F, QuerySet
from django.db.models.functions import Now
from django.utils import timezone

from topicsite.jobs.kinds import job_kinds
from topicsite.jobs.models import ACTIVE, STOPPED, Job, State, outside_the_bin, stale_before
from topicsite.projects.models import Project, User

MAX_ATTEMPTS = 3
TASK = "topicsite.run_next_job"
WAITING = {"state": State.QUEUED, "token": "", "worker": "", "progress": 0, "started_at": None}

logger = logging.getLogger(__name__)


def submit(kind: str, project: Project | None, user: User | None, title: str) -> Job:
    """Queue a job. Call it in the transaction that makes the row which the job works on."""
    queue = job_kinds()[kind].queue
    job = Job.objects.create(kind=kind, queue=queue, project=project, created_by=user, title=title[:300])
    transaction.on_commit(partial(nudge, [queue]))
    return job


def submit_part(kind: str, job: Job) -> Job:
    return Job.objects.create(kind=kind, queue=job.queue, project_id=job.project_id, part_of=job.pk)


def record(kind: str, project: Project, title: str, is_done: bool, **times: object) -> Job:
    """A job that ran elsewhere. If it did not finish there, it can be retried here."""
    state, queue = State.DONE if is_done else State.CANCELLED, job_kinds()[kind].queue
    return project.jobs.create(kind=kind, queue=queue, title=title, state=state, **times)


def nudge(queues: Sequence[str]) -> None:
    """Send one task for each entry. A lost one is harmless: idle workers ask again for waiting jobs."""
    from topicsite.celery import app

    try:
        for queue in queues:
            app.send_task(TASK, [queue], queue=queue, retry=False, ignore_result=True)
    except Exception as error:
        logger.warning("The broker took no message (%s). Jobs wait until it is back.", error)


def claim(queue: str, worker: str) -> Job | None:
    """Take the job that has waited longest, or else a part of one, unless this worker has failed at those."""
    waiting = Job.objects.filter(queue=queue, state=State.QUEUED)
    failed = Job.objects.filter(state=State.FAILED, worker=worker, part_of__isnull=False).values("part_of")
    parts = waiting.filter(part_of__in=Job.objects.filter(state__in=ACTIVE).exclude(pk__in=failed))
    token = secrets.token_hex(16)
    return _take(waiting.filter(part_of=None), worker, token) or _take(parts, worker, token)


def claim_part(job: Job, parts: QuerySet[Job]) -> Job | None:
    """For a running job to do itself, under its own token and heartbeat. Last come those that failed."""
    taken = (
        _take(parts.filter(state=state), job.worker, job.token) for state in (State.QUEUED, State.FAILED)
    )
    return next(filter(None, taken), None)


def _take(waiting: QuerySet[Job], worker: str, token: str) -> Job | None:
    while job := waiting.order_by("queued_at", "pk").first():
        waiting.filter(pk=job.pk).update(
            state=State.RUNNING,
            token=token,
            worker=worker,
            attempts=F("attempts") + 1,
            stage="Starting",
            started_at=Now(),
            heartbeat_at=Now(),
        )
        if claimed := Job.objects.filter(pk=job.pk, token=token).first():
            return claimed
    return None


def held(job: Job) -> QuerySet[Job]:
    """The job's row, for as long as this attempt is the one that counts."""
    return Job.objects.filter(pk=job.pk, token=job.token, state=State.RUNNING)


def finish(job: Job) -> int:
    return held(job).update(state=State.DONE, progress=1.0, stage="", finished_at=Now())


def fail(jobs: QuerySet[Job], cause: str) -> int:
    return jobs.update(state=State.FAILED, error=cause.replace("\0", ""), token="", finished_at=Now())


def cancel(jobs: QuerySet[Job]) -> int:
    return jobs.filter(state__in=ACTIVE).update(state=State.CANCELLED, token="", finished_at=Now())


def retry(jobs: QuerySet[Job], user: User | None = None) -> int:
    """Queue the stopped ones again, in the name of `user` if a person asked for it."""
    asked = {"created_by": user} if user else {}
    stopped = outside_the_bin(jobs.filter(state__in=STOPPED))
    queues = list(stopped.values_list("queue", flat=True))
    count = stopped.update(
        **WAITING, **asked, stage="", error="", attempts=0, finished_at=None, queued_at=timezone.now()
    )
    transaction.on_commit(partial(nudge, queues))
    return count


def redo(jobs: QuerySet[Job]) -> None:
    """Queue them from the start, whatever their state. Those in the bin wait, cancelled."""
    jobs.update(state=State.CANCELLED)
    retry(jobs)


def requeue_orphans(jobs: QuerySet[Job]) -> None:
    """Give the running jobs of dead workers another try, up to a limit."""
    orphans = jobs.filter(state=State.RUNNING)
    if queues := list(orphans.values_list("queue", flat=True)):
        cause = f"Its worker died {MAX_ATTEMPTS} times. The machine may be short of memory."
        fail(orphans.filter(attempts__gte=MAX_ATTEMPTS), cause)
        orphans.update(**WAITING, stage="Its worker stopped, so it will start again")
        nudge(queues)


def requeue_stale() -> None:
    requeue_orphans(Job.objects.filter(heartbeat_at__lt=stale_before()))


def interrupt(jobs: QuerySet[Job], stage: str) -> list[str]:
    """Make running jobs wait again, which costs them no attempt. Gives their queues."""
    running = jobs.filter(state=State.RUNNING)
    queues = list(running.values_list("queue", flat=True))
    running.update(**WAITING, attempts=F("attempts") - 1, stage=stage)
    return queues
