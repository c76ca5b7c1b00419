from typing import Any

import polars as pl
from django.contrib import messages
from django.http import Http404, HttpResponse, HttpResponseBase
from django.shortcuts import get_object_or_404, redirect

from analysis.supervised.exhibits import shares
from analysis.supervised.models import CONFIDENCE_MEANS
from analysis.supervised.samples import candidates
from analysis.supervised.shares import POSTS, UNITS, counted_posts, share_report
from analysis.supervised.views.loading import get_labels
from annotation.datasets.access import dataset_view
from annotation.datasets.browsing import browse, category_asked, number_asked
from annotation.datasets.keys import ABSENT
from annotation.datasets.models import Dataset
from annotation.labelling.sampling import Chosen
from annotation.labelling.views.rounds import new_round_page
from annotation.stats.shares import FEWEST_TEXTS
from topicsite.exhibits.page import render_exhibits
from topicsite.projects.access import Request

LEAST_SURE = 10_000
ORDERS = {"": "Oldest first", "least": "Least sure first", "most": "Surest first"}


@dataset_view()
def detail(request: Request, dataset: Dataset, labels_id: int) -> HttpResponseBase:
    applied = get_labels(dataset, labels_id)
    context: dict[str, Any] = {
        "applied": applied,
        "job": applied.job,
        "is_current": applied.version == dataset.current,
    }
    if applied.job.is_done:
        offered = candidates(applied.categories)
        usable = {str(each.gold.number): each for each in offered if not each.objection}
        sample = usable.get(request.GET.get("sample", ""), next(iter(usable.values()), None))
        report = share_report(applied, sample.gold if sample else None, _unit(request))
        context |= {
            "sample": sample,
            "has_seen_all": applied.is_by_classifier and applied.frame["trained"].all(),
            "post_count": len(applied.frame),
            "usable": usable.values(),
            "unusable": [each for each in offered if each.objection],
            "report": report,
            "population": report.selection.description,
            "units": UNITS.items(),
            "fewest": FEWEST_TEXTS,
            "uncoded": [label for label in report.labels if label not in report.coded_as],
            "table": shares.share_table(report),
            "chart": shares.share_chart(report),
        }
    return render_exhibits(request, "supervised/model_labels.html", context)


@dataset_view()
def posts(request: Request, dataset: Dataset, labels_id: int) -> HttpResponseBase:
    """All posts, or those given the `label`-th label; `sample` and `unit` narrow them as they do a share."""
    applied = get_labels(dataset, labels_id, done=True)
    number, samples = number_asked(request, "sample"), dataset.gold_sets.filter(version=applied.version)
    gold = None if number is None else get_object_or_404(samples, number=number)
    chosen, title = (
        counted_posts(applied.categories, gold, _unit(request), request.GET.get("sure", "")),
        "Model labels",
    )
    if label := category_asked(request, applied.categories):
        chosen, title = chosen.filter(label=label.number), f"Labelled “{label}” by the model"
    elif "without" in request.GET:
        chosen, title = chosen.filter(label=ABSENT), "Given no label by the model"
    shown = applied.categories.columns(chosen)
    meaning = CONFIDENCE_MEANS.get(applied.method) if applied.frame["confidence"].count() else None
    context: dict[str, Any] = {"applied": applied, "meaning": meaning, "by_sureness": ORDERS.items()}
    back_url = applied.get_absolute_url()
    return browse(
        request, applied.version, title, shown, "supervised/posts.html", back_url=back_url, **context
    )


@dataset_view()
def least_sure(request: Request, dataset: Dataset, labels_id: int) -> HttpResponse:
    applied = get_labels(dataset, labels_id, done=True)
    if not applied.is_by_classifier:
        raise Http404
    unseen = applied.categories.posts(None).filter(~pl.col("trained") & pl.col("text").is_first_distinct())
    if unseen.is_empty():
        messages.error(
            request, "The classifier was trained on every one of these texts, so none is left to ask."
        )
        return redirect(applied)
    keys = unseen.bottom_k(LEAST_SURE, by=["confidence", "key"]).sort("confidence", "key")["key"].to_list()
    description = f"The texts that {applied.source} is least sure of, among those it was not trained on."
    return new_round_page(request, dataset, Chosen(keys, description))


def _unit(request: Request) -> str:
    return unit if (unit := request.GET.get("unit", "")) in UNITS else POSTS
