"""Making a prompt, and starting its jobs."""

from typing import Any

from django.db import transaction

from analysis.prompting.messages import system_message
from analysis.prompting.models import Asking, Fault, Prompt, Purpose
from analysis.prompting.people import seen_before
from analysis.prompting.replies import priced
from annotation.datasets.models import Dataset
from topicsite.errors import InputError
from topicsite.jobs import lifecycle
from topicsite.jobs.models import ACTIVE
from topicsite.projects.models import User

_SETTINGS = ("text", "model", "temperature", "longest_answer", "longest_post")


def save_prompt(prompt: Prompt) -> Prompt:
    """Gives an earlier one instead, with its replies, if the model would get just the same."""
    dataset = prompt.dataset
    prompt.text = system_message(prompt.codebook_version.scheme, prompt.question, prompt.instructions)
    prompt.seen = seen_before(prompt, dataset.current)
    with transaction.atomic():
        Dataset.objects.select_for_update().get(pk=dataset.pk)
        if same := prompt.kin.filter(**{name: getattr(prompt, name) for name in _SETTINGS}).first():
            return same
        prompt.number = 1 + max(dataset.prompts.values_list("number", flat=True), default=0)
        prompt.save()
    return prompt


@transaction.atomic
def launch(prompt: Prompt, purpose: str, user: User, **fields: Any) -> Asking:
    dataset = prompt.dataset
    Dataset.objects.select_for_update().get(pk=dataset.pk)
    if prompt.askings.filter(job__state__in=ACTIVE).exists():
        raise InputError("A job is already asking with this prompt. Wait for it, or cancel it.")
    prompt.replies.filter(fault=Fault.FAILED).delete()
    title = f"{Purpose(purpose).label} of {dataset.name} by prompt {prompt.number}"
    job = lifecycle.submit("asking", dataset.project, user, title)
    return prompt.askings.create(
        dataset=dataset, version=dataset.current, job=job, purpose=purpose, **priced(), **fields
    )
