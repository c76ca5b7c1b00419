from collections.abc import Callable
from functools import wraps

from django.http import HttpResponseBase
from django.shortcuts import render

from analysis.findings.sources import Source, named_or_usual
from annotation.datasets.access import dataset_view, refuse_if_blind
from annotation.datasets.models import Dataset
from topicsite.projects.access import Request, View


def about_a_source(view: Callable[[Request, Source], HttpResponseBase]) -> View:
    """Gives the view the source that the address names, or the usual one, once that is ready."""

    @wraps(view)
    def loaded(request: Request, dataset: Dataset) -> HttpResponseBase:
        source = named_or_usual(dataset, request.GET.get("of"))
        if source is None or not source.is_ready:
            return render(request, "findings/waiting.html", {"run": source and source.run})
        refusal = refuse_if_blind(request, dataset, shows_answers=True) if source.gold else None
        return refusal or view(request, source)

    return dataset_view()(loaded)
