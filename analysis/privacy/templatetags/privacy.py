from typing import Any

from django import template
from django.db.models import Max, Sum
from django.http import HttpRequest
from django.urls.resolvers import RoutePattern

from analysis.privacy.models import about
from annotation.datasets.models import Dataset
from topicsite.stored.registry import bins

register = template.Library()


@register.inclusion_tag("privacy/mark.html")
def erasure_mark(request: HttpRequest, dataset: Dataset) -> dict[str, Any]:
    """A notice on every page of a result that an erasure changed."""
    match = request.resolver_match
    assert match
    for stored, kind in reversed(bins()):
        for name in RoutePattern(kind.address).converters.keys() & match.kwargs.keys():
            # Topics have a `number` too.
            if kind.by == "pk" or kind.address in match.route:
                key = (
                    stored.rows_with(dataset)
                    .filter(**{kind.by: match.kwargs[name]})
                    .values_list("pk")
                    .first()
                )
                marks = dataset.marks.filter(about=about(stored.model, key[0] if key else 0))
                return marks.aggregate(posts=Sum("posts"), when=Max("made_at"))
    return {}
