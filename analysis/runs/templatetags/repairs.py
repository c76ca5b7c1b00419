from typing import Any

from django import template
from django.http import HttpRequest
from django.urls import reverse

from analysis.runs.edit_log import Log
from analysis.runs.models import AS_FITTED, Origin, Run
from analysis.runs.themes import Themes, opens_with
from analysis.runs.topics import Topics, returned, topics_left
from topicsite.jobs.models import STOPPED

register = template.Library()
register.filter(topics_left)
register.filter(returned)


@register.simple_tag
def log_of(run: Run) -> Log:
    return Log(run)


@register.simple_tag
def themes_of(topics: Topics) -> Themes:
    return Themes(topics)


@register.simple_tag
def growth_since(run: Run) -> dict[str, Any]:
    """How many posts the dataset has gained since the run, and any run that has taken them."""
    if not (run.file and run.can_continue) or run.experiment_id or run.version.number == run.dataset.version:
        return {}
    later = run.derived.filter(origin=Origin.CONTINUED, version__gt=run.version_id)
    return {
        "posts": run.dataset.current.post_count - run.version.post_count,
        "run": later.exclude(job__state__in=STOPPED).first(),
    }


@register.simple_tag
def switched(request: HttpRequest, topics: Topics) -> dict[str, str]:
    """This page's address for the repaired topics, and for those as fitted; the run's, where it has none."""
    run, urls = topics.run, {}
    for name, shown, asked in (("repaired", topics, {}), ("fitted", Topics(run, ()), AS_FITTED)):
        query = request.GET.copy()
        for dropped in ("page", *AS_FITTED):
            query.pop(dropped, None)
        query.update(asked)
        url = f"{request.path}?{query.urlencode()}".removesuffix("?")
        urls[name] = (
            url if opens_with(url, shown) else reverse("run", args=[run.dataset_id, run.pk], query=asked)
        )
    return urls
