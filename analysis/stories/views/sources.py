"""The summary of a topic, a label or a search, from which stories are made."""

from typing import Any

import polars as pl
from django.http import Http404, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render

from analysis.runs.forms.topics import SummaryForm
from analysis.runs.summaries import best_keys
from analysis.runs.topics import Topics
from analysis.runs.views.loading import get_finished_run
from analysis.stories.editing import create_story
from analysis.stories.forms import DescriptionForm, SplitForm
from analysis.stories.models import origin_in_words
from analysis.stories.splitting import start_split
from annotation.datasets.access import dataset_view
from annotation.datasets.browsing import posts_by_key
from annotation.datasets.models import Dataset
from annotation.datasets.selection import Selection
from topicsite.forms import errors_on
from topicsite.projects.access import Request


@dataset_view()
def of_topic(request: Request, dataset: Dataset, run_id: int, number: int) -> HttpResponse:
    run = get_finished_run(dataset, run_id)
    topics = Topics(run)
    if not (topic := topics.get(number)):
        raise Http404
    keys = topics.posts(topic)["key"]
    return _page(request, dataset, keys, f"topic {topic}", topics.url(topic), topic.head.name, run.pk)


@dataset_view()
def of_label(request: Request, dataset: Dataset, number: int, place: int) -> HttpResponse:
    gold = get_object_or_404(dataset.gold_sets, number=number)
    if not (label := gold.categories.get(place)):
        raise Http404
    keys = gold.categories.posts(label)["key"]
    return _page(request, dataset, keys, f"“{label}” in gold {gold.number}", gold.posts_url(label=place))


@dataset_view()
def of_search(request: Request, dataset: Dataset) -> HttpResponse:
    selection = Selection(dataset.current, request.GET)
    origin = f"Posts by {selection.description}" if selection.filter else "All posts"
    return _page(request, dataset, selection.keys, origin, selection.url, selection=selection)


def _page(
    request: Request,
    dataset: Dataset,
    keys: pl.Series,
    origin: str,
    url: str,
    draft: str = "",
    run_key: int | None = None,
    **more: Any,
) -> HttpResponse:
    action = request.POST.get("action")
    describing = DescriptionForm(request.POST if action == "story" else None, initial={"description": draft})
    splitting = SplitForm(request.POST if action == "split" else None)
    with errors_on(describing if action == "story" else splitting):
        if describing.is_valid():
            return redirect(
                create_story(dataset, keys, origin, describing.cleaned_data["description"], run_key)
            )
        if splitting.is_valid():
            return redirect(
                start_split(dataset, request.user, keys, origin, splitting.cleaned_data["k"], run_key)
            )
    form = SummaryForm(request.GET.dict())
    context = {
        "origin": origin_in_words(origin, run_key),
        "count": len(keys),
        "posts_url": url,
        "summary": posts_by_key(dataset.current, best_keys(dataset.current, keys, **form.settings)),
        "summary_form": form,
        "describing": describing,
        "splitting": splitting,
    }
    return render(request, "stories/source.html", context | more)
