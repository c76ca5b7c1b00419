"""An experiment's pages. They share their controls, and fill as runs finish."""

from collections import Counter
from dataclasses import dataclass
from typing import Any

from django.core.paginator import Paginator
from django.db.models import Count
from django.http import HttpResponse, HttpResponseBase
from django.shortcuts import get_object_or_404
from django.urls import reverse

from analysis.runs.exhibits import ranking_measures
from analysis.runs.experiments import Plan
from analysis.runs.models import Experiment
from analysis.runs.scoring import chosen_gold
from annotation.datasets.access import dataset_view
from annotation.datasets.models import Dataset
from annotation.gold.models import GoldSet
from topicsite.exhibits.page import render_exhibits
from topicsite.jobs.models import ACTIVE, STOPPED, State
from topicsite.projects.access import Request

BEST = "best"


@dataclass(frozen=True)
class Tab:
    """`name` is that of its function in `pages`, and ends its URL's name."""

    name: str
    title: str
    controls: tuple[str, ...] = ()
    needs_gold: bool = False


TABS = {
    tab.name: tab
    for tab in (
        Tab("ranking", "Leaderboard", ("gold", "k", BEST, "measure"), needs_gold=True),
        Tab("paper_scores", "Scores", ("gold", "k", BEST, "measure"), needs_gold=True),
        Tab("ablation", "Ablation", ("gold", "k", "measure"), needs_gold=True),
        Tab("top_terms", "Terms", ("gold", "k")),
        Tab("without_labels", "Without labels"),
        Tab("windows", "Time windows", ("gold", "k", "label")),
        Tab("runs", "Runs"),
    )
}


@dataset_view()
def board(request: Request, dataset: Dataset, experiment_id: int, tab: str = "") -> HttpResponseBase:
    experiment = get_object_or_404(dataset.experiments.select_related("version"), pk=experiment_id)
    experiment.version.dataset = dataset
    experiment.show_as_asked(request)
    progress = _progress(experiment)
    if request.headers.get("X-Seen") == progress["mark"]:
        return HttpResponse(status=204)

    plan, gold_sets = Plan.of(experiment), list(dataset.gold_sets.all())
    gold = chosen_gold(request, gold_sets, experiment)
    unmasked = experiment.unmasked(gold) if gold else []
    tabs = _tabs(plan)
    current = next((each for each in tabs if each.name == tab), None) or next(
        each for each in tabs if gold or (not each.needs_gold and each.name != "top_terms")
    )
    context = {
        "experiment": experiment,
        "plan": plan,
        "progress": progress,
        "tab": current,
        "tabs": [
            (each, reverse(f"experiment_{each.name}", args=[dataset.pk, experiment.pk])) for each in tabs
        ],
        "gold": gold,
        "gold_sets": gold_sets,
        "unmasked": unmasked,
    }
    if current.name == "runs":
        runs = experiment.runs.select_related("job").defer("loss", "details", "libraries").order_by("pk")
        context["page"] = Paginator(runs, 50).get_page(request.GET.get("page"))
    else:
        context |= _exhibits(request, experiment, plan, None if unmasked else gold, current)
    return render_exhibits(request, "dashboards/board.html", context)


def _tabs(plan: Plan) -> list[Tab]:
    if plan.windows:
        return [TABS["windows"], TABS["runs"]]
    absent = ("windows",) if plan.has_ablation else ("windows", "ablation")
    return [tab for tab in TABS.values() if tab.name not in absent]


def _exhibits(
    request: Request, experiment: Experiment, plan: Plan, gold: GoldSet | None, tab: Tab
) -> dict[str, Any]:
    from analysis.dashboards import pages

    ks: dict[str, int | None] = {str(k): k for k in plan.ks}
    if BEST in tab.controls and len(ks) > 1:
        ks[BEST] = None
    k = ks.get(request.GET.get("k", ""), plan.usual_k(gold))
    measures = {name: title for name, title in ranking_measures().items() if k or name != "purity"}
    measure = request.GET["measure"] if request.GET.get("measure") in measures else "nmi"
    labels = {str(place): place for place in range(len(gold.classes) if gold else 0)}
    chosen = pages.Board(experiment, gold, k, measure, labels.get(request.GET.get("label", ""), 0))
    return {"board": chosen, "ks": ks, "measures": measures, **getattr(pages, tab.name)(chosen)}


def _progress(experiment: Experiment) -> dict[str, Any]:
    jobs = experiment.jobs
    states = Counter(dict(jobs.values_list("state").annotate(count=Count("pk"))))
    waiting = jobs.filter(state__in=ACTIVE).order_by("-state", "pk").first()
    has_no_worker = bool(waiting and waiting.has_no_worker())
    active, stopped = (sum(states[state] for state in group) for group in (ACTIVE, STOPPED))
    return {
        "total": states.total(),
        "done": states[State.DONE],
        "active": active,
        "stopped": stopped,
        "ended": states.total() - active,
        "job": waiting,
        "has_no_worker": has_no_worker,
        "causes": jobs.filter(state=State.FAILED)
        .values("error")
        .annotate(count=Count("pk"))
        .order_by("-count")[:5],
        # A page that polls is sent again only once this differs.
        "mark": f"{states[State.DONE]}-{stopped}-{states[State.RUNNING] > 0}-{has_no_worker}",
    }
