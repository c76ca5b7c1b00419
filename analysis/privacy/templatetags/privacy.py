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
    below = request.path.removeprefix(dataset.get_absolute_url())
    for stored, kind in reversed(bins()):
        address = RoutePattern(kind.address)
        # A page below a result's address may have another name for its key, as a round's agreement has.
        keys = found[2] if (found := address.match(below)) else match.kwargs
        for name in address.converters.keys() & keys.keys():
            # Topics have a `number` too.
            if kind.by == "pk" or kind.address in match.route:
                key = stored.rows_with(dataset).filter(**{kind.by: keys[name]}).values_list("pk").first()
                marks = dataset.marks.filter(about=about(stored.model, key[0] if key else 0))
                return marks.aggregate(posts=Sum("posts"), when=Max("made_at"))
    return {}
