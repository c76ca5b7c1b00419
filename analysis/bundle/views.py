"""Making, downloading and importing bundles."""

from django import forms
from django.conf import settings
from django.contrib import messages
from django.core.exceptions import PermissionDenied
from django.http import FileResponse, Http404, HttpResponse, HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.utils import timezone
from django.views.decorators.http import require_POST
from django_htmx.http import HttpResponseClientRedirect

from analysis.bundle import importing
from analysis.bundle.models import Form
from analysis.bundle.stored import bundles_with
from analysis.bundle.team_names import TeamNames
from analysis.bundle.writing import start_bundle
from annotation.datasets.access import refuse_if_blind
from topicsite import deleting, files
from topicsite.forms import errors_on
from topicsite.jobs.models import State
from topicsite.projects.access import Request, project_view, signed_in
from topicsite.projects.models import Project
from topicsite.stored.registry import bins

PLACES_SHOWN = 30


class BundleForm(forms.Form):
    form = forms.TypedChoiceField(choices=Form.choices, coerce=Form)


class ImportForm(forms.Form):
    file = forms.FileField(label="A bundle (.zip)")
    most_bytes = settings.MAX_UPLOAD_BYTES


def _refusal(request: Request, project: Project, shows_answers: bool = False) -> HttpResponseBase | None:
    """A bundle has the labels of every dataset."""
    refusals = (refuse_if_blind(request, dataset, shows_answers) for dataset in project.datasets.ready())
    return next(filter(None, refusals), None)


@project_view()
def bundles(request: Request, project: Project) -> HttpResponseBase:
    if refusal := _refusal(request, project):
        return refusal
    form = BundleForm(request.POST if request.method == "POST" else None)
    names = TeamNames(project).found()
    if form.is_valid():
        offered = {key for name in names for key in (name.key, *name.places)}
        replaced = sorted(offered.intersection(request.POST.getlist("replace")))
        start_bundle(project, request.user, form.cleaned_data["form"], replaced)
        return redirect(request.get_full_path())
    shown = project.bundles.exclude(file="", job__state=State.DONE).select_related("job")
    datasets = {str(each.pk): each for each in project.datasets.ready()}
    context = {
        "form": form,
        "bundles": shown,
        "names": names,
        "places_shown": PLACES_SHOWN,
        "has_data": bool(datasets),
        # The one whose sidebar led here, which then stays.
        "dataset": datasets.get(request.GET.get("dataset", "")),
    }
    return render(request, "bundle/list.html", context)


@project_view()
def download(request: Request, project: Project, bundle_id: int) -> HttpResponseBase:
    bundle = get_object_or_404(project.bundles.exclude(file=""), pk=bundle_id)
    if refusal := _refusal(request, project, shows_answers=True):
        return refusal
    for stored, kind in bins():
        if any(bundle in bundles_with(thing) for thing in stored.rows(project).exclude(deleted_at=None)):
            raise PermissionDenied(
                f"This bundle holds work that is now in the bin ({kind.noun}). "
                "Make a new bundle, or have an owner restore it."
            )
    project.bundles.filter(pk=bundle.pk).update(downloaded_at=timezone.now())
    return FileResponse(
        files.local_path(bundle.file).open("rb"), as_attachment=True, filename=bundle.file_name
    )


@project_view()
@require_POST
def delete(request: Request, project: Project, bundle_id: int) -> HttpResponse:
    bundle = get_object_or_404(project.bundles, pk=bundle_id)
    if bundle.job.has_stopped:
        deleting.delete(bundle)
    elif bundle.file:
        project.bundles.filter(pk=bundle.pk).update(file="")
        files.delete(bundle.file)
    return redirect(reverse("bundle", args=[project.pk], query=request.GET))


@signed_in
def upload(request: Request) -> HttpResponse:
    if key := request.GET.get("import"):
        return _progress(request, key)
    form = ImportForm(request.POST, request.FILES) if request.method == "POST" else ImportForm()
    if form.is_valid():
        with errors_on(form):
            url = importing.receive(request.user, form.cleaned_data["file"]).get_absolute_url()
            return HttpResponseClientRedirect(url) if request.htmx else redirect(url)
    return render(request, "bundle/import.html", {"form": form})


def _progress(request: Request, key: str) -> HttpResponse:
    if not (key.isdecimal() and len(key) < 19):
        raise Http404
    sent = get_object_or_404(request.user.bundle_imports.select_related("job", "project"), pk=key)
    if not sent.job.is_done:
        return render(request, "bundle/importing.html", {"job": sent.job})
    if sent.project is None:
        raise Http404
    messages.success(request, "The bundle is imported. You are the project's only member.")
    url = sent.project.get_absolute_url()
    return HttpResponseClientRedirect(url) if request.htmx else redirect(url)
