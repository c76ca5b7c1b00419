"""A dataset's own pages."""

import polars as pl
from django.http import HttpResponse, HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render

from annotation.datasets import charts, threads
from annotation.datasets.access import dataset_view
from annotation.datasets.blinding import blinding
from annotation.datasets.browsing import browse
from annotation.datasets.exclusions import Excluded
from annotation.datasets.forms import RenameForm
from annotation.datasets.keys import ABSENT, rows_of
from annotation.datasets.models import Dataset
from topicsite.exhibits.page import render_exhibits
from topicsite.projects.access import Request

MOST_ANCESTORS = 50


@dataset_view(blind_safe=True)
def overview(request: Request, dataset: Dataset) -> HttpResponseBase:
    form = RenameForm(request.POST or None, initial={"name": dataset.name})
    if form.is_valid():
        Dataset.objects.filter(pk=dataset.pk).update(name=form.cleaned_data["name"])
        return redirect(dataset)
    version = dataset.current
    excluded = Excluded.today(version)
    profile = charts.profile_without(excluded)
    context = {
        "form": form,
        "version": version,
        "profile": profile,
        "excluded_count": excluded.count,
        "post_count": version.post_count - excluded.count,
        "timeline": charts.posts_over_time(excluded),
        "top_lists": charts.top_lists(excluded),
        "uploads": dataset.uploads.select_related("job").order_by("-pk"),
    }
    return render_exhibits(request, "datasets/overview.html", context)


@dataset_view(blind_safe=True)
def post_list(request: Request, dataset: Dataset) -> HttpResponseBase:
    return browse(request, dataset.current, "Posts", template="datasets/posts.html")


@dataset_view(blind_safe=True)
def post_in_thread(request: Request, dataset: Dataset, key: int) -> HttpResponse:
    post = get_object_or_404(dataset.posts, pk=key, version__lte=dataset.version)
    threads.link_as_in(dataset.current, post)
    above = threads.ancestors([post], dataset.version, MOST_ANCESTORS)[post.pk]
    asked = request.GET.get("page", "")
    page = max(int(asked), 1) if asked.isdecimal() and len(asked) < 7 else 1
    skipped = (page - 1) * threads.REPLIES_A_PAGE
    below, has_more = threads.replies(post, dataset.current, skipped)
    shows_labels = not blinding.blinding_round(request.user, dataset)
    keys = pl.Series([key])
    thread = [*above, post, *(reply for _, reply in below)]
    if shows_labels and (post.columns or any(each.label for each in thread)):
        blinding.record_look(request.user, dataset)
    context = {
        "focus": post,
        "above": above,
        "columns": post.columns.items(),
        "missing_parent": threads.parent_id(above[0] if above else post)
        if len(above) < MOST_ANCESTORS
        else "",
        "below": [(min(depth, 6) * 18, reply) for depth, reply in below],
        "goes_further_back": len(above) == MOST_ANCESTORS and threads.parent_id(above[0]),
        "page": page,
        "skipped": skipped,
        "has_more": has_more,
        "shows_labels": shows_labels,
        "is_counted": rows_of(dataset.current, keys)[0] != ABSENT,
        "exclusions": [
            each.exclusion
            for each in Excluded.today(dataset.current).lists
            if shows_labels and key in each.keys
        ],
    }
    return render(request, "datasets/thread.html", context)
