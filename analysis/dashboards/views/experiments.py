from django.core.paginator import Paginator
from django.db.models import Count, Q
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from analysis.runs.experiments import Plan, launch_experiment
from analysis.runs.forms.experiment import ExperimentForm
from analysis.runs.models import OFFERED
from annotation.datasets.access import dataset_view
from annotation.datasets.models import Dataset
from topicsite.jobs import lifecycle
from topicsite.jobs.models import ACTIVE, State
from topicsite.projects.access import Request


@dataset_view()
def experiment_list(request: Request, dataset: Dataset) -> HttpResponse:
    experiments = dataset.experiments.select_related("version").annotate(
        total=Count("runs"),
        done=Count("runs", filter=Q(runs__job__state=State.DONE)),
        active=Count("runs", filter=Q(runs__job__state__in=ACTIVE)),
    )
    page = Paginator(experiments.order_by("-pk"), 30).get_page(request.GET.get("page"))
    return render(request, "dashboards/list.html", {"page": page, "rows": [(e, Plan.of(e)) for e in page]})


@dataset_view()
def new(request: Request, dataset: Dataset) -> HttpResponse:
    data = request.POST if request.method == "POST" else None
    form = ExperimentForm(dataset.current, request.user, data, request.GET.dict())
    if "preview" in request.POST:
        return render(request, "dashboards/run_count.html", {"form": form})
    if form.is_valid():
        name = form.cleaned_data["name"]
        return redirect(launch_experiment(dataset.current, request.user, form.plan, name=name, **form.posts))
    return render(request, "dashboards/new.html", {"form": form, "methods": OFFERED})


@dataset_view()
@require_POST
def cancel(request: Request, dataset: Dataset, experiment_id: int) -> HttpResponse:
    experiment = get_object_or_404(dataset.experiments, pk=experiment_id)
    lifecycle.cancel(experiment.jobs)
    return redirect(experiment)


@dataset_view()
@require_POST
def retry(request: Request, dataset: Dataset, experiment_id: int) -> HttpResponse:
    experiment = get_object_or_404(dataset.experiments, pk=experiment_id)
    lifecycle.retry(experiment.jobs, request.user)
    return redirect(experiment)


@dataset_view()
@require_POST
def rerun(request: Request, dataset: Dataset, experiment_id: int, number: int) -> HttpResponse:
    """The same plan again, with the hashtags that this gold set needs masked."""
    old = get_object_or_404(dataset.experiments, pk=experiment_id)
    gold = get_object_or_404(dataset.gold_sets, number=number)
    fields = {
        "filter": old.selection.today().record(),
        "mask": old.mask,
        "gold": gold,
        "name": f"{str(old)[:110]}, masked",
    }
    return redirect(launch_experiment(old.version, request.user, Plan.of(old), **fields))
