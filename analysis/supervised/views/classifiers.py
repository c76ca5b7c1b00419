from typing import Any

import polars as pl
from django.contrib import messages
from django.http import HttpResponse, HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from analysis.engine.classifiers.catalogue import SLICES, SPLITS
from analysis.supervised import launching
from analysis.supervised.exhibits import experiments, scores
from analysis.supervised.forms.codebook import CodebookForm
from analysis.supervised.forms.training import TrainingForm, learnable
from analysis.supervised.forms.using import ApplyForm
from analysis.supervised.models import Level
from analysis.supervised.views.loading import get_classifier
from annotation.datasets.access import dataset_view
from annotation.datasets.browsing import browse, number_asked
from annotation.datasets.models import Dataset
from topicsite.exhibits.page import render_exhibits
from topicsite.projects.access import Request

FEW_TEST_POSTS = 100


@dataset_view()
def classifier_list(request: Request, dataset: Dataset) -> HttpResponse:
    classifiers = list(dataset.classifiers.select_related("job").prefetch_related("levels__gold"))
    applied = list(dataset.model_labels.select_related("job", "version"))
    context = {
        "classifiers": classifiers,
        "applied": applied,
        "has_gold": learnable(dataset).exists(),
        "is_live": any(each.job.is_active for each in classifiers)
        or any(each.job.is_active for each in applied),
    }
    return render(request, "supervised/list.html", context)


@dataset_view()
def new(request: Request, dataset: Dataset) -> HttpResponse:
    data = request.POST if request.method == "POST" else None
    form = TrainingForm(dataset, request.user, data, request.GET.get("gold", ""))
    if form.is_valid():
        return redirect(form.launch())
    return render(request, "supervised/new.html", {"form": form})


@dataset_view()
def by_codebook(request: Request, dataset: Dataset) -> HttpResponse:
    form = CodebookForm(dataset, request.user, request.POST if request.method == "POST" else None)
    if form.is_valid():
        question, settings = form.cleaned_data["codebook"], form.encoding.cleaned_data
        return redirect(launching.launch_by_codebook(dataset, request.user, question, settings))
    return render(request, "supervised/codebook.html", {"form": form})


@dataset_view()
def detail(request: Request, dataset: Dataset, classifier_id: int) -> HttpResponseBase:
    classifier = get_classifier(dataset, classifier_id)
    levels = list(classifier.levels.select_related("gold"))
    context: dict[str, Any] = {
        "classifier": classifier,
        "job": classifier.job,
        "levels": levels,
        "split": SPLITS.get(classifier.split),
    }
    if classifier.job.is_done:
        shown = next((each for each in levels if each.name == request.GET.get("level")), levels[0])
        context |= {
            "shown": shown,
            "terms": scores.telling_terms(shown),
            "terms_table": scores.terms_table(shown),
            "form": ApplyForm(classifier),
        }
    if classifier.job.is_done and classifier.is_tested:
        context |= {
            "summaries": [_summary(level) for level in levels],
            "confusion": scores.confusion_matrix(shown),
            "drift": experiments.drift(shown),
            "sizes": experiments.training_sizes(shown),
            "vocabularies": experiments.vocabularies(shown),
            "links": experiments.links(shown),
        }
    return render_exhibits(request, "supervised/detail.html", context)


def _summary(level: Level) -> dict[str, Any]:
    facts = scores.split_facts(level)
    return facts | {"is_rough": facts["test"] < FEW_TEST_POSTS, "table": scores.per_label(level)}


@dataset_view()
def posts(request: Request, dataset: Dataset, classifier_id: int, level_id: int) -> HttpResponseBase:
    """Test posts, or with `side=training` the others; narrowed by `gold`, `predicted` and `slice`."""
    classifier = get_classifier(dataset, classifier_id, done=True)
    level = get_object_or_404(classifier.levels.select_related("gold"), pk=level_id)
    labels, is_test = level.gold.labels, request.GET.get("side") != "training"
    chosen, title = level.frame.filter(is_test=is_test), ["Test posts" if is_test else "Training posts"]
    for name, words in (("gold", "labelled"), ("predicted", "predicted as")):
        if (place := number_asked(request, name, len(labels))) is not None:
            chosen = chosen.filter(pl.col(name) == place)
            title.append(f"{words} “{labels[place]}”")
    if (number := number_asked(request, "slice", SLICES)) is not None:
        chosen = chosen.filter(slice=number)
        title.append(f"in slice {number + 1}")
    names = pl.Series(labels)
    shown = chosen.select("key").with_columns(gold_label=names.gather(chosen["gold"]))
    if is_test:
        confidence = chosen["confidence"].cast(pl.Float64).round(4)
        shown = shown.with_columns(model_label=names.gather(chosen["predicted"]), model_confidence=confidence)
    back_url = classifier.get_absolute_url() + (f"?level={level.name}" if level.name else "")
    return browse(request, classifier.version, ", ".join(title), shown, back_url=back_url)


@dataset_view()
@require_POST
def apply(request: Request, dataset: Dataset, classifier_id: int) -> HttpResponse:
    classifier = get_classifier(dataset, classifier_id, done=True)
    form = ApplyForm(classifier, request.POST)
    if not form.is_valid():
        messages.error(request, "Choose one of this project's datasets.")
        return redirect(classifier)
    level = form.levels[form.cleaned_data["level"] or min(form.levels)]
    return redirect(
        launching.launch_labelling(level, form.datasets[form.cleaned_data["target"]], request.user)
    )
