"""The map's page, and what its script asks for. Each takes the page's query."""

import re
from collections.abc import Collection
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl
from django.http import Http404, HttpResponse, HttpResponseBase, JsonResponse
from django.shortcuts import render
from django.urls import reverse

from analysis.dashboards.post_map import PostMap, inside, map_of
from analysis.engine.result import UNASSIGNED
from analysis.runs.scoring import chosen_gold
from analysis.runs.themes import Themes
from analysis.runs.topics import Topics, topics_asked
from analysis.runs.vectors import space_of
from analysis.runs.views.loading import get_finished_run
from annotation.datasets.access import dataset_view
from annotation.datasets.browsing import browse, category_asked, number_asked, posts_by_key
from annotation.datasets.keys import is_among
from annotation.datasets.models import Dataset
from annotation.datasets.selection import Selection
from topicsite.projects.access import Request

AREA = re.compile(r"-?[0-9]{1,7}_-?[0-9]{1,7}(?:_-?[0-9]{1,7}_-?[0-9]{1,7}){2,199}")
MOST_READ = 12
MOST_CHANGED = 200_000
"""A form cannot carry many more keys."""


@dataset_view()
def page(request: Request, dataset: Dataset, run_id: int) -> HttpResponse:
    topics = topics_asked(request, get_finished_run(dataset, run_id))
    context: dict[str, Any] = {"run": topics.run, "topics": topics, "gold_sets": dataset.gold_sets.all()}
    if post_map := _map(request, topics):
        context |= {"map": post_map, "unplaced": (post_map.posts["number"] == UNASSIGNED).sum()}
    else:
        context["space"] = space_of(topics.run)
    return render(request, "dashboards/map.html", context)


@dataset_view()
def points(request: Request, dataset: Dataset, run_id: int) -> HttpResponse:
    post_map = _ready_map(request, topics_asked(request, get_finished_run(dataset, run_id)))
    return JsonResponse(post_map.as_json(), json_dumps_params={"separators": (",", ":")})


@dataset_view()
def one_post(request: Request, dataset: Dataset, run_id: int) -> HttpResponse:
    """The card for the dot under the pointer."""
    version = get_finished_run(dataset, run_id).version
    if (key := number_asked(request, "post")) is None or key not in version.frame["key"]:
        raise Http404
    return render(request, "dashboards/map_post.html", {"post": posts_by_key(version, [key])[0]})


@dataset_view()
def selected(request: Request, dataset: Dataset, run_id: int) -> HttpResponse:
    """The panel beside the map."""
    topics = topics_asked(request, get_finished_run(dataset, run_id))
    post_map, selection = _ready_map(request, topics), Selection(topics.version, request.GET, request.user)
    posts, within = _chosen(request, post_map)
    posts = selection.among(posts)
    counts = posts["number"].value_counts().sort("count", "number", descending=[True, False])
    context = {
        "run": topics.run,
        "topics": topics,
        "map": post_map,
        "selection": selection,
        "within": within,
        "count": len(posts),
        "parts": [(post_map.categories.get(number), count) for number, count in counts.head(5).rows()],
        "other_parts": max(0, len(counts) - 5),
        "posts": posts_by_key(topics.version, posts["key"].head(MOST_READ)),
        "drawn": _listed(posts.filter("is_drawn")),
        "keys": _listed(posts) if len(posts) <= MOST_CHANGED else "",
        "most_changed": MOST_CHANGED,
        "next_url": _page_url(request, topics, without=("area", "post", "q", "topic", "theme", "label")),
    }
    return render(request, "dashboards/map_selected.html", context)


@dataset_view()
def posts(request: Request, dataset: Dataset, run_id: int) -> HttpResponseBase:
    topics = topics_asked(request, get_finished_run(dataset, run_id))
    chosen, _ = _chosen(request, _ready_map(request, topics))
    is_download = "format" in request.GET
    rows = Themes(topics).columns(topics.posts(None), is_download)
    rows = rows.join(chosen.select("key", *"xy" * is_download), on="key", maintain_order="left")
    title = topics.basis.named(f"Posts on the map of run {run_id}")
    return browse(request, topics.version, title, rows, run=topics.run, back_url=_page_url(request, topics))


def _page_url(request: Request, topics: Topics, without: Collection[str] = ()) -> str:
    query = {name: value for name, value in request.GET.items() if name not in {"page", *without}}
    return reverse("run_explore", args=[topics.run.dataset_id, topics.run.pk], query=query)


def _map(request: Request, topics: Topics) -> PostMap | None:
    """Coloured by topic, or by the labels of the `gold` set that the query names."""
    post_map, gold_sets = map_of(topics), topics.run.dataset.gold_sets
    if post_map and request.GET.get("gold") and (gold := chosen_gold(request, list(gold_sets.all()))):
        return replace(post_map, categories=gold.categories, groups=None)
    return post_map


def _ready_map(request: Request, topics: Topics) -> PostMap:
    if not (post_map := _map(request, topics)):
        raise Http404
    return post_map


def _chosen(request: Request, post_map: PostMap) -> tuple[pl.DataFrame, Any]:
    """The posts of the query's `area`, `post` and category, drawn or not, and that category."""
    posts, within = post_map.posts, None
    if (key := number_asked(request, "post")) is not None:
        posts = posts.filter(key=key)
    if area := request.GET.get("area"):
        if not AREA.fullmatch(area):
            raise Http404
        posts = posts.filter(inside(posts, np.array(area.split("_"), int).reshape(-1, 2)))
    if request.GET.get(post_map.categories.noun) == str(UNASSIGNED):
        return posts.filter(number=UNASSIGNED), None
    for categories in filter(None, (post_map.groups, post_map.categories)):
        if category := category_asked(request, categories):
            posts, within = posts.filter(is_among(posts["key"], categories.posts(category)["key"])), category
    return posts, within


def _listed(posts: pl.DataFrame) -> str:
    return posts["key"].cast(pl.String).str.join(",").item()
