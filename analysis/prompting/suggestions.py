"""Asking for a model's names of topics, and what a person then does with them."""

from django.conf import settings
from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from analysis.prompting.consent import require_leave
from analysis.prompting.models import Naming, Suggestion
from analysis.prompting.replies import priced
from analysis.runs import editing
from analysis.runs.models import Run
from topicsite.errors import InputError
from topicsite.jobs import lifecycle
from topicsite.jobs.models import ACTIVE
from topicsite.projects.models import User

MOST_TOPICS = 100


def standing_for(run: Run) -> QuerySet[Suggestion]:
    return (
        Suggestion.objects.filter(naming__run=run, dismissed_at=None).select_related("naming").order_by("pk")
    )


@transaction.atomic
def launch_naming(run: Run, numbers: list[int], user: User) -> Naming:
    model, dataset = next(iter(settings.LLM_MODELS), ""), run.dataset
    require_leave(dataset.project_id, model)
    if not numbers:
        raise InputError("There is no topic to name.")
    Run.objects.select_for_update().get(pk=run.pk)
    if run.namings.filter(job__state__in=ACTIVE).exists():
        raise InputError("Names are being suggested for this run already. Wait for those.")
    standing_for(run).filter(number__in=numbers, accepted_at=None).update(dismissed_at=timezone.now())
    job = lifecycle.submit(
        "naming", dataset.project, user, f"Suggest names for run {run.pk} of {dataset.name}"
    )
    return run.namings.create(
        dataset=dataset, job=job, model=model, numbers=numbers[:MOST_TOPICS], **priced()
    )


def accept(suggestion: Suggestion, user: User, was: str | None) -> None:
    """`was` is the name that the user saw, so that one given meanwhile is not lost."""
    naming, now = suggestion.naming, timezone.now()
    editing.rename(naming.run, suggestion.number, suggestion.name, user, was, suggested_by=naming.model)
    with transaction.atomic():
        standing_for(naming.run).filter(number=suggestion.number, pk__lt=suggestion.pk).update(
            dismissed_at=now
        )
        Suggestion.objects.filter(pk=suggestion.pk).update(accepted_at=now)
