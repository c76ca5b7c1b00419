import polars as pl
from django.http import HttpResponse, HttpResponseBase
from django.shortcuts import get_object_or_404, render

from annotation.datasets.access import dataset_view
from annotation.datasets.browsing import browse, category_asked
from annotation.datasets.models import Dataset
from annotation.gold.comparing import Comparison, class_table
from annotation.gold.models import GoldSet
from topicsite.exhibits.page import render_exhibits
from topicsite.projects.access import Request


@dataset_view()
def gold_list(request: Request, dataset: Dataset) -> HttpResponse:
    return render(request, "gold/list.html", {"gold_sets": GoldSet.shown.filter(dataset=dataset)})


@dataset_view(shows_answers=True)
def detail(request: Request, dataset: Dataset, number: int) -> HttpResponseBase:
    gold = get_object_or_404(GoldSet.shown, dataset=dataset, number=number)
    context = {"gold": gold, "classes": class_table(gold), "others": dataset.gold_sets.exclude(pk=gold.pk)}
    return render_exhibits(request, "gold/detail.html", context)


@dataset_view(shows_answers=True)
def posts(request: Request, dataset: Dataset, number: int) -> HttpResponseBase:
    """A gold set's posts, or those with its `label`-th label; with `other`, those that both sets hold."""
    gold = get_object_or_404(GoldSet.shown, dataset=dataset, number=number)
    chosen, title = _labelled(request, gold, "label")
    if request.GET.get("other", "").isdecimal():
        other = get_object_or_404(dataset.gold_sets, number=request.GET["other"])
        others, other_title = _labelled(request, other, "other_label")
        chosen, title = chosen.join(others, on="key", maintain_order="left"), f"{title}, and {other_title}"
    return browse(request, gold.version, title, chosen, back_url=gold.get_absolute_url())


@dataset_view(shows_answers=True)
def compare(request: Request, dataset: Dataset, number: int, other: int) -> HttpResponseBase:
    first, second = (get_object_or_404(dataset.gold_sets, number=each) for each in (number, other))
    comparison = Comparison(first, second)
    return render_exhibits(
        request, "gold/compare.html", {"comparison": comparison, "chart": comparison.chart()}
    )


def _labelled(request: Request, gold: GoldSet, name: str) -> tuple[pl.DataFrame, str]:
    labels = gold.categories
    label = category_asked(request, labels, name)
    return labels.columns(
        labels.posts(label, with_excluded=True)
    ), f"“{label}” in gold {gold.number}" if label else str(gold)
