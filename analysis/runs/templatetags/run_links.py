from typing import Any

from django import template
from django.urls import reverse

from analysis.runs.models import Run

register = template.Library()


@register.simple_tag
def run_url(run: Run, name: str, **query: Any) -> str:
    """Another page of a run, which shows its topics as this one does: repaired, or as fitted."""
    return reverse(name, args=[run.dataset_id, run.pk], query=query | run.query)
