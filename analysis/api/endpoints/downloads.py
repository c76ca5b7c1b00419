"""Posts, topics and labels as files. The pages' own code makes them, and reads the same query."""

from typing import Any, Literal

import polars as pl
from django.http import HttpResponseBase
from django.shortcuts import get_object_or_404
from ninja import Field, Query, Router, Schema

from analysis.api.access import ANALYST, BLIND_SAFE, SHOWS_ANSWERS, Request
from analysis.api.endpoints.runs import RUN, finished
from analysis.api.errors import require_valid
from analysis.api.schemas import AS_A_FILE, FORMATS, Format, Posts, Strict
from analysis.findings.exporting import topic_table
from analysis.runs.themes import Themes
from analysis.runs.topics import Topics
from analysis.runs.views.loading import get_run
from annotation.datasets.browsing import browse
from annotation.datasets.exporting import keeps_types
from annotation.datasets.models import Version
from annotation.datasets.selection import Selection
from annotation.labelling.exporting import SHAPES, label_batches
from annotation.labelling.scope import Scope
from topicsite.exhibits.downloads import download
from topicsite.lanes import Lane

router = Router(tags=["Downloads"])
DATASET = "/datasets/{int:dataset_id}"


class PostsFile(Posts):
    format: Format = Field(description=FORMATS)


class TopicsFile(Strict):
    format: Format | None = Field(None, description=f"For a file in place of JSON. {FORMATS}")


class LabelsFile(Strict):
    format: Format = Field(description=FORMATS)
    shape: Literal[tuple(SHAPES)] = "long"  # type: ignore[valid-type]
    question: str | None = Field(None, description="Of the codebook. Otherwise its first.")


class Topic(Schema):
    topic: int
    topic_name: str
    theme: int | None
    theme_name: str | None
    posts: int
    terms: str
    stability: float | None
    colour: str


@router.get(DATASET + "/posts", auth=BLIND_SAFE, openapi_extra=AS_A_FILE, summary="A dataset's posts")
@Lane.DOWNLOADS
def posts(request: Request, dataset_id: int, asked: Query[PostsFile]) -> HttpResponseBase:
    """Less the excluded ones. Someone with posts left to label gets no label and no further column."""
    return _posts(request, asked, request.dataset.current, "posts")


@router.get(RUN + "/topics", auth=ANALYST, response=list[Topic], openapi_extra=AS_A_FILE)
@Lane.DOWNLOADS
def topics(request: Request, dataset_id: int, run_id: int, asked: Query[TopicsFile]) -> Any:
    """A run's topics, as they have been repaired."""
    run = finished(get_run(request.dataset, run_id))
    table = topic_table(run, Topics(run).posts(None)["key"])
    return download(request, f"topics of run {run.pk}", table) if asked.format else table.to_dicts()


@router.get(RUN + "/posts", auth=ANALYST, openapi_extra=AS_A_FILE, summary="Posts with their topics")
@Lane.DOWNLOADS
def run_posts(request: Request, dataset_id: int, run_id: int, asked: Query[PostsFile]) -> HttpResponseBase:
    """Topic -1 is unassigned."""
    run = finished(get_run(request.dataset, run_id))
    themes = Themes(Topics(run))
    chosen = themes.columns(themes.topics.frame, is_download=True)
    return _posts(request, asked, run.version, f"posts of run {run.pk}", chosen)


@router.get(DATASET + "/rounds/{int:round_id}/labels", auth=SHOWS_ANSWERS, openapi_extra=AS_A_FILE)
@Lane.DOWNLOADS
def round_labels(
    request: Request, dataset_id: int, round_id: int, asked: Query[LabelsFile]
) -> HttpResponseBase:
    """Each coder's answers in a round. As on the site, reading them makes your own answers final."""
    scope = Scope.of(request.dataset, "rounds", round_id, request.GET)
    batches = label_batches(scope, asked.shape, keeps_types(request))
    return download(request, f"{scope} labels {asked.shape}", batches)


@router.get(DATASET + "/gold/{int:number}/posts", auth=SHOWS_ANSWERS, openapi_extra=AS_A_FILE)
@Lane.DOWNLOADS
def gold_posts(request: Request, dataset_id: int, number: int, asked: Query[PostsFile]) -> HttpResponseBase:
    """A gold set's posts with their labels. As on the site, reading them makes your own answers final."""
    return _labelled(request, asked, get_object_or_404(request.dataset.gold_sets, number=number))


@router.get(DATASET + "/model-labels/{int:labels_id}/posts", auth=ANALYST, openapi_extra=AS_A_FILE)
@Lane.DOWNLOADS
def model_posts(
    request: Request, dataset_id: int, labels_id: int, asked: Query[PostsFile]
) -> HttpResponseBase:
    """Posts with the labels that a classifier, a language model or an outside tool gave them."""
    done = request.dataset.model_labels.exclude(posts_file="")
    return _labelled(request, asked, get_object_or_404(done, pk=labels_id))


def _labelled(request: Request, asked: Posts, row: Any) -> HttpResponseBase:
    chosen = row.categories.columns(row.categories.frame, is_download=True)
    return _posts(request, asked, row.version, str(row), chosen)


def _posts(
    request: Request, asked: Posts, version: Version, title: str, chosen: pl.DataFrame | None = None
) -> HttpResponseBase:
    require_valid(Selection(version, asked.filter(), request.user).form)
    return browse(request, version, title, chosen)
