from typing import Any

from django import template
from django.db.models import Max, Sum
from django.http import HttpRequest

from annotation.datasets.models import Dataset

register = template.Library()

# The parameter by which a page's address names its result, and the way from a mark to it.
PARAMETERS = {
    "run_id": "run",
    "experiment_id": "experiment",
    "round_id": "round",
    "study_id": "study",
    "story_id": "story",
    "classifier_id": "classifier",
    "labels_id": "model_labels",
}


@register.inclusion_tag("privacy/mark.html")
def erasure_mark(request: HttpRequest, dataset: Dataset) -> dict[str, Any]:
    """A notice on every page of a result that an erasure changed."""
    match = request.resolver_match
    assert match
    named = [{field: match.kwargs[name]} for name, field in PARAMETERS.items() if name in match.kwargs]
    if match.url_name in ("gold", "gold_posts"):
        named.append({"gold__number": match.kwargs["number"]})
    return (
        dataset.marks.filter(**named[0]).aggregate(posts=Sum("posts"), when=Max("made_at")) if named else {}
    )
