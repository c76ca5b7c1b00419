"""More like this: the posts nearest to one `post`, or to a sentence that they are `like`."""

from typing import Any

import polars as pl
from django.http import Http404, HttpResponseBase
from django.shortcuts import render

from analysis.runs.models import Run
from analysis.runs.themes import Themes
from analysis.runs.topics import NO_TOPIC, Topics, topics_asked
from analysis.runs.vectors import space_of, vectors_of
from analysis.runs.views.loading import get_finished_run
from annotation.datasets.access import dataset_view
from annotation.datasets.browsing import browse, number_asked, posts_by_key
from annotation.datasets.keys import is_among
from annotation.datasets.models import Dataset, Version
from annotation.datasets.selection import Selection
from topicsite.projects.access import Request

MOST = 300
LONGEST = 1000


@dataset_view(blind_safe=True)
def in_dataset(request: Request, dataset: Dataset) -> HttpResponseBase:
    """It goes by the posts' words alone, so it tells a blinded coder nothing of any run."""
    return _similar(request, dataset.current, None)


@dataset_view()
def in_run(request: Request, dataset: Dataset, run_id: int) -> HttpResponseBase:
    topics = topics_asked(request, get_finished_run(dataset, run_id))
    return _similar(request, topics.version, topics)


def _similar(request: Request, version: Version, topics: Topics | None) -> HttpResponseBase:
    source: Run | Version = version if topics is None else topics.run
    like, post = request.GET.get("like", "").strip()[:LONGEST], None
    if (key := number_asked(request, "post")) is not None:
        if not version.dataset.posts.filter(pk=key).exists():
            raise Http404
        (post,) = posts_by_key(version, [key])
    context: dict[str, Any] = {
        "run": getattr(topics, "run", None),
        "topics": topics,
        "like": like,
        "example": post,
        "longest": LONGEST,
    }
    if (vectors := vectors_of(source)) is None:
        return render(request, "runs/similar_waiting.html", context | {"space": space_of(source)})
    # A post of another version, or one that is only context, has no vector here.
    vector = vectors.of(pl.Series([key or 0]))[0]
    if not vector.any():
        vector = vectors.of_texts([post.text if post else like])[0]
    among = Selection(version, request.GET, request.user).keys
    if topics is not None:
        among = among.filter(is_among(among, topics.posts(None)["key"]))
    found = vectors.nearest(vector, MOST, among.filter(among != (key or 0)), distinct=True).with_columns(
        pl.col("similarity").cast(pl.Float64).round(3), pl.col("copies").replace(0, None)
    )
    title = "More like this" if post else "Find posts by meaning"
    if topics is not None:
        found, title = _with_topics(found, topics, "format" in request.GET), topics.basis.named(title)
    return browse(request, version, title, found, "runs/similar.html", has_words=vector.any(), **context)


def _with_topics(found: pl.DataFrame, topics: Topics, is_download: bool) -> pl.DataFrame:
    if is_download:
        return Themes(topics).columns(found.join(topics.posts(None), on="key", maintain_order="left"), True)
    names = [str(topics.get(number) or NO_TOPIC) for number in topics.numbers(found["key"]).tolist()]
    return found.with_columns(topic=pl.Series(names, dtype=pl.String))
