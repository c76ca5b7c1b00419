from django.contrib import messages
from django.http import Http404, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from analysis.overview import bin as binning
from analysis.overview.purging import queue_if_due
from annotation.datasets.access import dataset_view
from annotation.datasets.models import Dataset
from topicsite.projects.access import Request, project_view, signed_in
from topicsite.projects.models import Project, Role


@project_view(Role.OWNER)
def delete_project(request: Request, project: Project) -> HttpResponse:
    return _ask(request, "project", project)


@dataset_view(Role.OWNER, blind_safe=True)
def delete_dataset(request: Request, dataset: Dataset) -> HttpResponse:
    return _ask(request, "dataset", dataset)


@dataset_view(Role.OWNER, blind_safe=True)
def delete_round(request: Request, dataset: Dataset, round_id: int) -> HttpResponse:
    return _ask(request, "round", get_object_or_404(dataset.rounds, pk=round_id, deleted_at=None))


@dataset_view(Role.OWNER, blind_safe=True)
def delete_study(request: Request, dataset: Dataset, study_id: int) -> HttpResponse:
    return _ask(request, "study", get_object_or_404(dataset.studies, pk=study_id, deleted_at=None))


def _ask(request: Request, kind: str, thing: binning.Binnable) -> HttpResponse:
    if request.method == "POST":
        binning.put_in_bin(thing)
        messages.success(
            request, f"“{thing}” is in the bin. You can restore it for {binning.KEPT.days} days."
        )
        return redirect("bin")
    context = {"kind": kind, "thing": thing, "contents": binning.contents(thing), "days": binning.KEPT.days}
    return render(request, "overview/delete.html", context)


@signed_in
def bin_page(request: Request) -> HttpResponse:
    things = [
        (kind, thing, binning.gone_at(thing))
        for kind in binning.KINDS
        for thing in binning.restorable(binning.owned_by(request.user, kind))
    ]
    return render(request, "overview/bin.html", {"things": things})


@signed_in
@require_POST
def restore_or_purge(request: Request, kind: str, key: int) -> HttpResponse:
    if kind not in binning.KINDS:
        raise Http404
    thing = get_object_or_404(binning.restorable(binning.owned_by(request.user, kind)), pk=key)
    if "purge" in request.POST:
        binning.give_up(thing)
        queue_if_due()
        messages.success(request, f"“{thing}” is being deleted for good.")
    else:
        binning.take_out(thing)
        messages.success(request, f"“{thing}” is restored.")
    return redirect("bin")
