"""Parts of a job, which idle workers take. The job does the rest itself, so it never waits for a worker.

A part is a job with a `part_of`. Its kind's module has `discard(job)`, which removes what the part was given.
"""

import time
from collections.abc import Callable, Collection
from contextlib import suppress

from django.db import transaction

from topicsite.jobs import lifecycle
from topicsite.jobs.kinds import job_kinds
from topicsite.jobs.models import ACTIVE, Job, State, Worker, abandoned_parts
from topicsite.jobs.work import Superseded, Work

CHECK_EVERY_SECONDS = 0.1


def see_through(work: Work, keys: Collection[int], report: Callable[[float], None]) -> None:
    """Return once these parts are done or gone. They may be another job's, which needs the same work."""
    job, parts = work.job, Job.objects.filter(pk__in=keys)
    lifecycle.nudge([job.queue] * Worker.objects.idle(job.queue).count())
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
