from typing import Any

from django import template
from django.conf import settings

from analysis.prompting.consent import consent_of
from analysis.prompting.suggestions import standing_for
from analysis.runs.topics import MergedTopic

register = template.Library()


@register.simple_tag
def has_language_model() -> bool:
    return bool(settings.LLM_URL)


@register.inclusion_tag("prompting/suggestion.html", takes_context=True)
def name_suggestion(context: Any, topic: MergedTopic) -> dict[str, Any]:
    """For a topic's page: the description that was accepted, and what a model suggests."""
    run = topic.run
    own = {bool(each.accepted_at): each for each in standing_for(run).filter(number=topic.number)}
    last = run.namings.select_related("job").first() if settings.LLM_URL else None
    return {
        **{name: context[name] for name in ("csrf_token", "dataset")},
        "topic": topic,
        "accepted": own.get(True),
        "suggestion": own.get(False),
        "job": last.job if last and topic.number in last.numbers and not last.job.is_done else None,
        "is_on": bool(settings.LLM_URL),
        "may_ask": bool(settings.LLM_URL and consent_of(context["dataset"].project_id)),
    }
