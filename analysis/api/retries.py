"""A request that is sent again with its Idempotency-Key gets the job that it started the first time."""

from collections.abc import Callable
from typing import Annotated

from django.http import HttpResponseRedirect
from django.urls import resolve, reverse
from ninja import Header
from ninja.errors import HttpError

from analysis.api.access import Request
from topicsite.jobs.models import Job, shown_jobs
from topicsite.repeats.locks import locked
from topicsite.repeats.submissions import SentForm

Key = Annotated[
    str | None,
    Header(
        alias="Idempotency-Key",
        description="Any text that names this request. For a day, a repeat starts no second job.",
    ),
]


def once(request: Request, key: str | None, content: object, start: Callable[[], Job]) -> Job:
    """`content` is what was asked for, as JSON. A refusal is not kept, so the key can be used again."""
    if not key:
        return start()
    sent = SentForm.named(request, [request.auth.secret_digest, key], content)
    with locked(sent.form):
        if earlier := sent.earlier_answer():
            jobs = shown_jobs(request.membership.project)
            if job := jobs.filter(pk=resolve(earlier["Location"]).kwargs["job_id"]).first():
                return job
            raise HttpError(409, "What this Idempotency-Key started has been deleted. Use another key.")
        if sent.has_been_answered():
            raise HttpError(409, "This Idempotency-Key was used for a different request. Use another key.")
        job = start()
        sent.remember(HttpResponseRedirect(reverse("api:job", args=[job.pk])), has_created=True)
    return job
