"""Nothing is sent until the administrator has named a server and an owner has agreed to that one."""

from django.conf import settings

from analysis.prompting.models import Consent
from topicsite.errors import InputError


def consent_of(project_id: int) -> Consent | None:
    return Consent.objects.filter(project=project_id, address=settings.LLM_URL).first()


def require_leave(project_id: int, model: str) -> None:
    if not settings.LLM_URL:
        raise InputError("No language model is set up. The site's administrator sets TOPICSITE_LLM_URL.")
    if not consent_of(project_id):
        raise InputError(f"No owner of this project has agreed to send its posts to {settings.LLM_URL}.")
    if model not in settings.LLM_MODELS:
        raise InputError(
            f"The site does not offer the model {model}. It has {', '.join(settings.LLM_MODELS)}."
        )
