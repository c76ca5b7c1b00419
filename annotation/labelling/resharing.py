"""The job that shares a large round out anew, in transactions so short that no save waits long for one."""

import time

from annotation.labelling.coders import recount, resharing_jobs, share_out
from annotation.labelling.models import Round
from topicsite.jobs.models import Job, State
from topicsite.jobs.work import Work


def perform(work: Work) -> None:
    if round_ := _round_of(work.job):
        # Two at once could give a coder one post twice. A worker may have begun a later one first.
        others = resharing_jobs(round_).filter(state=State.RUNNING).order_by("started_at", "pk")
        while (first := others.first()) and first.pk != work.job.pk:
            work.progress("Waiting for an earlier change of coders", 0)
            time.sleep(0.2)
        share_out(round_, **work.job.errand.options, writing=work.writing, progress=work.progress)
    with work.finishing():
        pass


def clean_up(job: Job) -> None:
    if round_ := _round_of(job):
        recount(round_)


def _round_of(job: Job) -> Round | None:
    return job.errand.dataset.rounds.filter(pk=job.errand.number).first()
