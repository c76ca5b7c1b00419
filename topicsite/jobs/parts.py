"""Parts of a job, which idle workers take. The job does the rest itself, so it never waits for a worker.

A part is a job with a `part_of`. Its kind's module has `discard(job)`, which removes what the part was given.
"""

import time
from collections.abc import Callable, Collection, Iterable
from contextlib import suppress

from django.db import transaction

from topicsite.jobs import lifecycle
from topicsite.jobs.kinds import job_kinds
from topicsite.jobs.models import ACTIVE, Job, State, Worker, abandoned_parts
from topicsite.jobs.work import Superseded, Work

CHECK_EVERY_SECONDS = 0.05


def call_for_help(work: Work) -> None:
    """As soon as a first part waits, so that workers get ready while the rest are queued."""
    if idle := Worker.objects.idle(work.job.queue).count():
        lifecycle.nudge([work.job.queue] * idle)


def see_through(
    work: Work,
    keys: Collection[int],
    report: Callable[[float], None],
    meanwhile: Iterable[Callable[[], object]],
) -> None:
    """Return once these parts are done or gone. They may be another job's, which needs the same work.

    `meanwhile` is like `Work.meanwhile`, for this wait alone.
    """
    job, parts = work.job, Job.objects.filter(pk__in=keys)
    call_for_help(work)
    # Alone, the job would gain nothing by it, and hold more memory.
    if Worker.objects.alive().filter(queue=job.queue).exclude(name=job.worker).exists():
        for make in (*meanwhile, *work.meanwhile):
            make()
    while left := parts.filter(state__in=(*ACTIVE, State.FAILED)).count():
        work.require_held()
        report(1 - left / len(keys))
        if part := lifecycle.claim_part(job, parts):
            with suppress(Superseded):
                job_kinds()[part.kind].load().perform(Work(part))
        else:
            time.sleep(CHECK_EVERY_SECONDS)


def discard_abandoned() -> None:
    """A worker that is busy with one stops when it is gone."""
    for key in abandoned_parts().values_list("pk", flat=True):
        with transaction.atomic():
            if part := abandoned_parts().select_for_update().filter(pk=key).first():
                job_kinds()[part.kind].load().discard(part)
                part.delete()
