from django.contrib import messages
from django.db.models import QuerySet
from django.http import Http404, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils import timezone
from django.views.decorators.http import require_POST

from analysis.overview import bin as binning
from analysis.overview.contents import contents
from analysis.overview.purging import last_failure, queue_if_due
from analysis.stories.models import Story
from annotation.datasets.access import dataset_view
from annotation.datasets.models import Dataset
from annotation.labelling.blinding import labels_in_project
from topicsite.errors import InputError
from topicsite.projects.access import Request, View, project_view, signed_in
from topicsite.projects.models import Project, Role


@project_view(Role.OWNER)
def delete_project(request: Request, project: Project) -> HttpResponse:
    return _ask(request, project)


@dataset_view(Role.OWNER, blind_safe=True)
def delete_dataset(request: Request, dataset: Dataset) -> HttpResponse:
    return _ask(request, dataset)


def delete_from(collection: str, by: str = "pk", blind_safe: bool = False, **only: None) -> View:
    """The view that deletes one of a dataset's `collection`, by the one key in its address."""

    @dataset_view(Role.OWNER, blind_safe=blind_safe)
    def delete(request: Request, dataset: Dataset, **address: int) -> HttpResponse:
        (key,) = address.values()
        things: QuerySet = getattr(dataset, collection).filter(deleted_at=None, **only)
        return _ask(request, get_object_or_404(things, **{by: key}))

    return delete


def _ask(request: Request, thing: binning.Binnable) -> HttpResponse:
    if request.method == "POST":
        binning.put_in_bin(thing)
        messages.success(
            request, f"“{thing}” is in the bin. You can restore it for {binning.KEPT.days} days."
        )
        return redirect("bin")
    context = {
        "kind": binning.kind_of(thing),
        "thing": thing,
        "contents": contents(thing),
        "bundles": binning.bundles_of(thing).count(),
        "days": binning.KEPT.days,
    }
    return render(request, "overview/delete.html", context)


@signed_in
def bin_page(request: Request) -> HttpResponse:
    entries, now = [], timezone.now()
    for name, kind in binning.KINDS.items():
        for thing in binning.owned_by(request.user, kind).exclude(deleted_at=None):
            parent, gone_at = binning.binned_parent(thing), thing.deleted_at + binning.KEPT
            if parent and parent.deleted_at:
                gone_at = min(gone_at, parent.deleted_at + binning.KEPT)
            entries.append(
                {
                    "kind": name,
                    "noun": kind.noun,
                    "thing": thing,
                    "title": _title(request, thing),
                    "project": binning.project_of(thing),
                    "parent": parent and f"the {binning.kind_of(parent).noun} “{parent}”",
                    "gone_at": gone_at,
                    "is_going": gone_at <= now,
                }
            )
    entries.sort(key=lambda entry: entry["thing"].deleted_at, reverse=True)
    return render(request, "overview/bin.html", {"entries": entries, "failure": last_failure()})


@signed_in
@require_POST
def restore_or_purge(request: Request, kind: str, key: int) -> HttpResponse:
    if kind not in binning.KINDS:
        raise Http404
    thing = get_object_or_404(binning.restorable(binning.owned_by(request.user, binning.KINDS[kind])), pk=key)
    try:
        if "purge" in request.POST:
            binning.give_up(thing)
            queue_if_due()
        else:
            binning.take_out(thing)
            messages.success(request, f"“{_title(request, thing)}” is restored.")
    except InputError as error:
        messages.error(request, str(error))
    return redirect("bin")


def _title(request: Request, thing: binning.Binnable) -> str:
    """A story's sentence could show a label to an owner who is still labelling."""
    is_blind = isinstance(thing, Story) and labels_in_project(request.user, thing.dataset.project)
    return f"Story {thing.pk}" if is_blind else str(thing)
