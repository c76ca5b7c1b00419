"""Which part of the manual each page of the site links to."""

from collections.abc import Callable
from typing import Any

from django import template
from django.http import HttpRequest

from topicsite.manual.pages import address, contents

register = template.Library()

# By a view's package, module or dotted name. The longest that fits holds.
PLACES = {
    # Projects
    "topicsite.projects": "datasets#accounts-and-roles",
    "topicsite.projects.views.project_list": "tutorial",
    "topicsite.jobs": "datasets#jobs",
    "analysis.overview": "datasets#finding-your-way",
    "analysis.overview.views.bin": "datasets#deleting",
    # Posts
    "annotation.datasets": "datasets#importing",
    "annotation.datasets.views.posts": "datasets#search",
    "annotation.datasets.views.posts.overview": "datasets#finding-your-way",
    "annotation.datasets.views.columns": "datasets#columns",
    "annotation.datasets.views.cleaning": "cleaning",
    "analysis.privacy": "privacy#erasing-a-post-or-an-author",
    # Topics
    "analysis.runs": "runs#reading-a-run",
    "analysis.runs.views.runs.run_list": "runs",
    "analysis.runs.views.runs.new": "runs#the-form",
    "analysis.runs.views.reading": "runs#a-topic-or-a-theme",
    "analysis.runs.views.timeline": "runs#the-timeline",
    "analysis.runs.views.organising": "repair#the-edits",
    "analysis.runs.views.proposing": "repair#how-parts-followers-and-terms-are-found",
    "analysis.runs.views.reuse": "repair#continuing-with-later-posts",
    "analysis.runs.views.similar": "map#more-like-this",
    "analysis.dashboards.views.post_map": "map#the-map",
    "analysis.checking": "checking",
    "analysis.prompting.views.names": "models#names-for-topics",
    # Coding
    "annotation.labelling": "labelling#rounds",
    "annotation.labelling.views.codebooks": "labelling#codebooks",
    "annotation.labelling.views.coding": "labelling#the-labelling-page",
    "annotation.labelling.views.results": "labelling#agreement",
    "annotation.labelling.views.results.freeze": "labelling#adjudication-and-gold",
    "annotation.labelling.views.adjudication": "labelling#adjudication-and-gold",
    "annotation.labelling.views.importing": "labelling#export-and-import",
    "annotation.gold": "labelling#adjudication-and-gold",
    "analysis.teaching": "labelling#teaching-rounds",
    "analysis.supervised": "classifiers",
    "analysis.supervised.views.hashtags": "classifiers#hashtags-as-labels",
    "analysis.supervised.views.links": "classifiers#linked-pages",
    "analysis.supervised.views.model_labels": "classifiers#topic-shares",
    "analysis.supervised.views.comparing": "classifiers#model-labels",
    "analysis.supervised.views.outside": "models#importing-a-models-labels-or-topics",
    "analysis.prompting": "models#a-language-model-as-a-coder",
    # Findings
    "analysis.findings": "findings#what-it-answers",
    "analysis.findings.views.pins": "findings#pinned-findings",
    # Evaluation
    "analysis.dashboards": "experiments",
    "analysis.dashboards.views.boards": "experiments#measures",
    "analysis.dashboards.views.interactions": "experiments#interactions-over-time",
    "analysis.stories": "judging#summaries-and-stories",
    "analysis.stories.views.studies": "judging#making-a-study",
    "annotation.judging": "judging#making-a-study",
    "annotation.judging.views.entry": "judging#if-you-are-asked-to-judge",
    "annotation.judging.views.quality": "judging#quality",
    "annotation.judging.views.results": "statistics#relevance-studies",
    "annotation.judging.views.exchange": "judging#other-platforms-and-tools",
    # Report
    "analysis.report": "report",
    "analysis.bundle": "bundle",
}


def place_of(view: Callable[..., Any]) -> str:
    """With no entry, it is the page that is named as the view's package, or else the front page."""
    parts = [*view.__module__.split("."), getattr(view, "__name__", "")]
    for length in range(len(parts), 0, -1):
        if place := PLACES.get(".".join(parts[:length])):
            return place
    return next((part for part in parts[:2] if part in contents()), "")


@register.simple_tag
def manual_url(request: HttpRequest | str) -> str:
    """The page of a server error has no request, and an unknown address no view."""
    match = getattr(request, "resolver_match", None)
    return address(place_of(match.func) if match else "")
