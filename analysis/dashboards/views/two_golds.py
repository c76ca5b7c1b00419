from typing import Any

from django.http import HttpResponseBase
from django.shortcuts import get_object_or_404

from analysis.runs.exhibits import ranking_measures
from analysis.runs.models import asks_as_fitted
from analysis.runs.topics import topics_left
from annotation.datasets.access import dataset_view
from annotation.datasets.models import Dataset
from topicsite.exhibits.page import render_exhibits
from topicsite.projects.access import Request

MOST_RUNS = 50
SINGLE = "none"


@dataset_view()
def gold_scores(request: Request, dataset: Dataset, number: int, other: int) -> HttpResponseBase:
    """One experiment's runs, or the newest single runs, under two gold sets."""
    from analysis.dashboards.entries import Entry, basis_of, entries_of
    from analysis.dashboards.two_golds import TwoGolds

    golds = [get_object_or_404(dataset.gold_sets, number=each) for each in (number, other)]
    experiments = [each for each in dataset.experiments.all() if not each.plan["windows"]]
    singles = list(dataset.runs.done().with_edits().filter(experiment=None)[:MOST_RUNS])
    for each in (*experiments, *singles):
        each.show_as_asked(request)
    barred = [each for each in (*experiments, *singles) if any(map(each.unmasked, golds))]
    offered: dict[str, Any] = {str(each.pk): each for each in experiments if each not in barred}
    offered[SINGLE] = None
    experiment = offered.get(request.GET.get("experiment", ""), next(iter(offered.values())))
    if experiment:
        entries = [entry for entry in entries_of(experiment) if not entry.ablated]
    else:
        entries = [
            Entry(run.method, topics_left(run), "", None, (), [run]) for run in singles if run not in barred
        ]
    measures = ranking_measures()
    measure = request.GET["measure"] if request.GET.get("measure") in measures else "nmi"
    both = TwoGolds(entries, golds[0], golds[1], measure)
    is_joined = bool(experiment) and not any(entry.swept for entry in entries)
    context = {
        "basis": basis_of(dataset.runs.filter(experiment=experiment), asks_as_fitted(request)),
        "golds": golds,
        "experiment": experiment,
        "offered": offered,
        "barred": len(barred),
        "measures": measures,
        "measure": measure,
        "exhibits": [both.chart(is_joined), both.table()] if both.rows else [],
    }
    return render_exhibits(request, "dashboards/two_golds.html", context)
