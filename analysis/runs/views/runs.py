from typing import Any

from django.core.paginator import Paginator
from django.http import HttpResponse, HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from analysis.engine.registry import RECOMMENDED
from analysis.runs import exhibits
from analysis.runs.forms.run import RunForm, initial_from
from analysis.runs.launching import launch_run, rerun_masked
from analysis.runs.models import OFFERED, Origin, Run
from analysis.runs.scoring import chosen_gold, scores_of
from analysis.runs.topics import Topics, topics_asked
from analysis.runs.views.guides import preview
from analysis.runs.views.loading import get_run
from analysis.runs.views.reading import listing
from annotation.datasets.access import dataset_view
from annotation.datasets.models import Dataset
from annotation.gold.models import GoldSet
from topicsite.exhibits.page import render_exhibits
from topicsite.projects.access import Request

PAGE_SIZE = 30


@dataset_view()
def run_list(request: Request, dataset: Dataset) -> HttpResponse:
    gold_sets = list(dataset.gold_sets.all())
    runs = dataset.runs.with_edits().select_related("job", "version", "experiment")
    runs = runs.defer("loss", "details", "libraries")
    shows_all = request.GET.get("all") == "yes"
    page = Paginator(runs if shows_all else runs.filter(experiment=None), PAGE_SIZE).get_page(
        request.GET.get("page")
    )
    gold = chosen_gold(request, gold_sets, next(iter(page), None))
    has_repairs = any(run.is_regrouped for run in page)
    for run in page:
        run.show_as_asked(request)
    scores = scores_of(page, gold) if gold else {}
    context = {
        "page": page,
        "has_repairs": has_repairs,
        "rows": [(run, scores.get(run.pk), gold and run.unmasked(gold)) for run in page],
        "gold": gold,
        "gold_sets": gold_sets,
        "shows_all": shows_all,
        "in_experiments": runs.exclude(experiment=None).count(),
        "differ": len({score.post_count for score in scores.values() if score.values}) > 1,
        "is_live": any(run.job.is_active for run in page),
    }
    return render(request, "runs/list.html", context)


@dataset_view()
def new(request: Request, dataset: Dataset) -> HttpResponse:
    initial: dict[str, Any] = request.GET.dict()
    if initial.get("like", "").isdecimal():
        initial = initial_from(get_run(dataset, int(initial["like"]))) | initial
    data = request.POST if request.method == "POST" else None
    form = RunForm(dataset.current, request.user, data, initial)
    if "preview" in request.POST:
        return preview(request, form.selection)
    if form.is_valid():
        method = form.cleaned_data["method"]
        return redirect(launch_run(dataset.current, request.user, method, form.settings, **form.posts))
    return render(request, "runs/new.html", {"form": form, "methods": OFFERED, "recommended": RECOMMENDED})


@dataset_view()
def detail(request: Request, dataset: Dataset, run_id: int) -> HttpResponseBase:
    run = get_run(dataset, run_id)
    context: dict[str, Any] = {"run": run, "job": run.job, "settings": exhibits.settings_in_words(run)}
    if run.job.is_done:
        gold_sets, topics = list(dataset.gold_sets.all()), topics_asked(request, run)
        gold = chosen_gold(request, gold_sets, run)
        context |= {"topics": topics, "gold": gold, "gold_sets": gold_sets} | listing(request, topics)
        charts = exhibits.evidence_chart(run), exhibits.confidence_chart(run), exhibits.loss_curve(run)
        context["about_the_fit"] = [chart for chart in charts if chart]
        Topics(run, ()).basis.mark(charts)
        context |= _scored(run, topics, gold) if gold else {}
    return render_exhibits(request, "runs/detail.html", context)


def _scored(run: Run, topics: Topics, gold: GoldSet) -> dict[str, Any]:
    if unmasked := run.unmasked(gold):
        return {"unmasked": unmasked}
    score = scores_of([run], gold)[run.pk]
    if not score.values:
        return {}
    return {
        "score": score,
        "score_table": exhibits.score_table(topics, gold, score.values),
        "heatmap": exhibits.topic_by_label(topics, gold),
    }


@dataset_view()
@require_POST
def rerun(request: Request, dataset: Dataset, run_id: int, number: int) -> HttpResponse:
    run = get_object_or_404(dataset.runs.filter(origin__in=(Origin.FIT, Origin.RECUT)), pk=run_id)
    return redirect(rerun_masked(run, get_object_or_404(dataset.gold_sets, number=number), request.user))
