"""The summary of a topic, a label or a search, from which stories are made."""

from typing import Any

import polars as pl
from django.http import Http404, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse

from analysis.runs.forms.topics import SummaryForm
from analysis.runs.summaries import best_keys
from analysis.runs.topics import Topics
from analysis.runs.views.loading import get_finished_run
from analysis.stories.editing import create_story
from analysis.stories.forms import DescriptionForm, SplitForm
from analysis.stories.splitting import start_split
from annotation.datasets.access import dataset_view
from annotation.datasets.browsing import posts_by_key
from annotation.datasets.filtering import PostFilter
from annotation.datasets.models import Dataset
from topicsite.errors import InputError
from topicsite.projects.access import Request


@dataset_view()
def of_topic(request: Request, dataset: Dataset, run_id: int, number: int) -> HttpResponse:
    run = get_finished_run(dataset, run_id)
    topics = Topics(run)
    if not (topic := topics.get(number)):
        raise Http404
    keys = topics.assignments().filter(topic=topic.number)["key"]
    origin = f"Run {run.pk}, topic {topic}"
    return _page(request, dataset, keys, origin, run.posts_url(topic=topic.number), topic.head.name)


@dataset_view()
def of_label(request: Request, dataset: Dataset, number: int, place: int) -> HttpResponse:
    gold = get_object_or_404(dataset.gold_sets, number=number)
    if place >= len(gold.labels):
        raise Http404
    label = gold.labels[place]
    keys = gold.frame.filter(pl.col("label") == label)["key"]
    return _page(request, dataset, keys, f"“{label}” in gold {gold.number}", gold.posts_url(label=place))


@dataset_view()
def of_search(request: Request, dataset: Dataset) -> HttpResponse:
    search = PostFilter(dataset.current, request.GET)
    keys = dataset.current.frame["key"].gather(search.rows())
    origin = f"Posts by {words}" if (words := search.in_words()) else "All posts"
    url = reverse("posts", args=[dataset.pk], query=search.as_json())
    return _page(request, dataset, keys, origin, url, filter=search)


def _page(
    request: Request, dataset: Dataset, keys: pl.Series, origin: str, url: str, draft: str = "", **more: Any
) -> HttpResponse:
    action = request.POST.get("action")
    describing = DescriptionForm(request.POST if action == "story" else None, initial={"description": draft})
    splitting = SplitForm(request.POST if action == "split" else None)
    try:
        if describing.is_valid():
            return redirect(create_story(dataset, keys, origin, describing.cleaned_data["description"]))
        if splitting.is_valid():
            return redirect(start_split(dataset, request.user, keys, origin, splitting.cleaned_data["k"]))
    except InputError as error:
        (describing if action == "story" else splitting).add_error(None, str(error))
    form = SummaryForm(request.GET.dict())
    context = {
        "origin": origin,
        "count": len(keys),
        "posts_url": url,
        "summary": posts_by_key(best_keys(dataset.current, keys, **form.settings)),
        "summary_form": form,
        "describing": describing,
        "splitting": splitting,
    }
    return render(request, "stories/source.html", context | more)
