from typing import Any

from django.contrib import messages
from django.http import Http404, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils import timezone
from django.views.decorators.http import require_POST

from analysis.overview import bin as binning
from analysis.overview.purging import last_failure, queue_if_due
from annotation.datasets.access import dataset_view
from annotation.datasets.models import Dataset
from annotation.labelling.blinding import labels_in_project
from topicsite.forms import errors_as_messages
from topicsite.projects.access import Request, View, project_view, signed_in
from topicsite.projects.models import Project, Role
from topicsite.stored.registry import Bin, Stored, bin_of, bins, project_of


@project_view(Role.OWNER)
def delete_project(request: Request, project: Project) -> HttpResponse:
    return _ask(request, project)


@dataset_view(Role.OWNER, blind_safe=True)
def delete_dataset(request: Request, dataset: Dataset) -> HttpResponse:
    return _ask(request, dataset)


def delete_one(stored: Stored, kind: Bin) -> View:
    """The view that deletes one of a dataset's results, by the one key in its address."""

    @dataset_view(Role.OWNER, blind_safe=kind.is_blind_safe)
    def delete(request: Request, dataset: Dataset, **address: int) -> HttpResponse:
        (key,) = address.values()
        shown = getattr(stored.model, "shown", stored.model._default_manager)
        things = shown.filter(deleted_at=None, **kind.only)
        return _ask(request, get_object_or_404(things, **{stored.parents[Dataset]: dataset, kind.by: key}))

    return delete


def _ask(request: Request, thing: Any) -> HttpResponse:
    if request.method == "POST":
        binning.put_in_bin(thing)
        messages.success(
            request, f"“{thing}” is in the bin. You can restore it for {binning.KEPT.days} days."
        )
        return redirect("bin")
    context = {
        "kind": bin_of(thing),
        "thing": thing,
        "contents": binning.contents(thing),
        "copies": len(binning.copies_of(thing)),
        "days": binning.KEPT.days,
    }
    return render(request, "overview/delete.html", context)


@signed_in
def bin_page(request: Request) -> HttpResponse:
    entries, now = [], timezone.now()
    for stored, kind in bins():
        for thing in binning.owned_by(request.user, stored).exclude(deleted_at=None):
            parent, gone_at = binning.binned_parent(thing), thing.deleted_at + binning.KEPT
            if parent and parent.deleted_at:
                gone_at = min(gone_at, parent.deleted_at + binning.KEPT)
            entries.append(
                {
                    "kind": kind.name,
                    "noun": kind.noun,
                    "thing": thing,
                    "title": _title(request, thing),
                    "project": project_of(thing),
                    "parent": parent and f"the {bin_of(parent).noun} “{parent}”",
                    "gone_at": gone_at,
                    "is_going": gone_at <= now,
                }
            )
    entries.sort(key=lambda entry: entry["thing"].deleted_at, reverse=True)
    return render(request, "overview/bin.html", {"entries": entries, "failure": last_failure()})


@signed_in
@require_POST
def restore_or_purge(request: Request, kind: str, key: int) -> HttpResponse:
    if not (stored := next((stored for stored, each in bins() if each.name == kind), None)):
        raise Http404
    thing = get_object_or_404(binning.restorable(binning.owned_by(request.user, stored)), pk=key)
    with errors_as_messages(request):
        if "purge" in request.POST:
            binning.expire_now(thing)
            queue_if_due()
        else:
            binning.take_out(thing)
            messages.success(request, f"“{_title(request, thing)}” is restored.")
    return redirect("bin")


def _title(request: Request, thing: Any) -> str:
    kind = bin_of(thing)
    is_blind = kind.title_shows_labels and labels_in_project(request.user, project_of(thing))
    return kind.safe_title(thing) if is_blind else str(thing)
