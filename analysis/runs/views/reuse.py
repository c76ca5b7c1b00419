"""New runs from a stored one, with no new fit."""

from django.contrib import messages
from django.http import Http404, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from analysis.runs.forms.assignment import AssignmentForm
from analysis.runs.launching import launch_assignment, launch_recut
from analysis.runs.views.loading import get_finished_run
from annotation.datasets.access import dataset_view
from annotation.datasets.models import Dataset
from topicsite.projects.access import Request


@dataset_view()
@require_POST
def recut(request: Request, dataset: Dataset, run_id: int) -> HttpResponse:
    run = get_finished_run(dataset, run_id)
    allowed = {str(k): k for k in run.cuts}
    if k := allowed.get(request.POST.get("k", "").strip()):
        return redirect(launch_recut(run, k, request.user))
    reach = f"can be cut into {run.cuts[0]} to {run.cuts[-1]} topics" if allowed else "cannot be cut again"
    messages.error(request, f"This run {reach}. For another k, run it again.")
    return redirect(run)


@dataset_view()
def assign(request: Request, dataset: Dataset, run_id: int) -> HttpResponse:
    run = get_finished_run(dataset, run_id)
    if not run.can_continue:
        raise Http404
    form = AssignmentForm(run, request.user, request.POST if request.method == "POST" else None)
    if form.is_valid():
        encoding = form.encoding.cleaned_data
        return redirect(
            launch_assignment(run, form.version, request.user, form.selection.record(), **encoding)
        )
    return render(request, "runs/assign.html", {"run": run, "form": form})
