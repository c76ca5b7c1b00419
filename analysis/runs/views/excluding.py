from dataclasses import replace
from typing import Any

from django.http import Http404, HttpResponseBase

from analysis.runs.themes import Themes
from analysis.runs.topics import topics_asked
from analysis.runs.views.loading import get_finished_run
from annotation.datasets import excluding
from annotation.datasets.access import dataset_view
from annotation.datasets.browsing import category_asked
from annotation.datasets.categories import Categories
from annotation.datasets.keys import ABSENT, rows_of
from annotation.datasets.models import Dataset
from annotation.datasets.views.cleaning import offer
from topicsite.projects.access import Request


@dataset_view()
def exclude(request: Request, dataset: Dataset, run_id: int) -> HttpResponseBase:
    """The posts that are now in the `topic` or `theme`."""
    run = get_finished_run(dataset, run_id)
    topics = topics_asked(request, run)
    levels: list[Categories[Any]] = [topics, Themes(topics)]
    for categories in levels:
        if category := category_asked(request, categories):
            keys = categories.posts(category, with_excluded=True)["key"]
            proposal = excluding.of_keys(dataset.current, keys, categories.noun, category.name)
            removed = keys.filter(rows_of(dataset.current, keys) == ABSENT)
            return offer(request, replace(proposal, removed=removed), back=run.get_absolute_url())
    raise Http404
