from typing import Any

import polars as pl
from django.http import Http404, HttpResponseBase

from analysis.supervised.comparing import Comparison, others_of
from analysis.supervised.models import ModelLabels
from analysis.supervised.views.loading import get_labels
from annotation.datasets.access import dataset_view
from annotation.datasets.browsing import browse, category_asked, number_asked
from annotation.datasets.models import Dataset
from topicsite.exhibits.page import render_exhibits
from topicsite.projects.access import Request


@dataset_view(shows_answers=True)
def compare(request: Request, dataset: Dataset, labels_id: int) -> HttpResponseBase:
    applied = get_labels(dataset, labels_id, done=True)
    others = others_of(applied)
    context: dict[str, Any] = {"applied": applied, "others": others.items()}
    if others:
        context["comparison"] = found = _comparison(request, applied)
        if found.count:
            context["exhibits"] = [found.rivals(others), found.by_label(), found.chart(), found.scores()]
    return render_exhibits(request, "supervised/compare.html", context)


@dataset_view(shows_answers=True)
def posts(request: Request, dataset: Dataset, labels_id: int) -> HttpResponseBase:
    """The posts compared, narrowed by `label`, where the one after the last is none, and by `other`."""
    applied = get_labels(dataset, labels_id, done=True)
    found, own = _comparison(request, applied), applied.categories
    chosen = found.posts
    if (place := number_asked(request, "label", own.count + 1)) is not None:
        chosen = chosen.filter(pl.col("label") % (own.count + 1) == place)
    if other := category_asked(request, found.theirs, "other"):
        chosen = chosen.filter(other=other.number)
    names = {each.number: str(each) for each in found.theirs}
    theirs = chosen["other"].replace_strict(names, return_dtype=pl.String)
    shown = own.columns(chosen).with_columns(theirs.alias("gold_label" if found.is_gold else "other"))
    back_url = f"{applied.compare_url}?against={found.word}"
    return browse(
        request, applied.version, f"{applied.source} against {found.other}", shown, back_url=back_url
    )


def _comparison(request: Request, applied: ModelLabels) -> Comparison:
    others = others_of(applied)
    overlapping = (word for word, other in others.items() if Comparison(applied, word, other).count)
    word = request.GET.get("against") or next(overlapping, next(iter(others), ""))
    if word not in others:
        raise Http404
    return Comparison(applied, word, others[word])
