"""From a file on the user's computer to a queued import."""

from django.core.exceptions import PermissionDenied
from django.http import HttpResponse, HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST
from django_htmx.http import HttpResponseClientRedirect

from annotation.datasets import undoing, uploading
from annotation.datasets.access import dataset_view
from annotation.datasets.blinding import blinding
from annotation.datasets.forecasting import forecast
from annotation.datasets.forms import UploadForm
from annotation.datasets.models import Dataset, Upload
from annotation.datasets.preview_form import PreviewForm, review
from annotation.datasets.screening import pseudonymised, pseudonymiser_of
from annotation.formats import ReadOptions
from topicsite import files
from topicsite.errors import InputError
from topicsite.exhibits.downloads import download
from topicsite.forms import errors_as_messages
from topicsite.projects.access import Request, project_view
from topicsite.projects.models import Project


@project_view()
def new(request: Request, project: Project) -> HttpResponse:
    return _upload_page(request, project, None)


@dataset_view(blind_safe=True)
def more(request: Request, dataset: Dataset) -> HttpResponse:
    return _upload_page(request, dataset.project, dataset)


def _upload_page(request: Request, project: Project, dataset: Dataset | None) -> HttpResponse:
    form = UploadForm(request.POST, request.FILES) if request.method == "POST" else UploadForm()
    if form.is_valid():
        try:
            upload = uploading.receive(project, request.user, form.cleaned_data["file"], dataset)
        except InputError as error:
            form.add_error(None, str(error))
        except OSError as error:
            form.add_error(None, f"The server could not store the upload: {error.strerror}.")
        else:
            url = upload.get_absolute_url()
            return HttpResponseClientRedirect(url) if request.htmx else redirect(url)
    return render(request, "datasets/upload.html", {"form": form})


@project_view()
@require_POST
def sample(request: Request, project: Project) -> HttpResponse:
    return redirect(uploading.import_sample(project, request.user))


@project_view()
def detail(request: Request, project: Project, upload_id: int) -> HttpResponse:
    # In one query, or an import that ends in between would show as done with no report.
    upload = get_object_or_404(uploading.uploads_of(project).select_related("job"), pk=upload_id)
    if upload.job and not (upload.job.has_stopped and "change" in request.GET):
        is_last = upload.dataset is not None and upload == undoing.last_import(upload.dataset)
        can_undo = is_last and undoing.may_undo(upload, request.user)
        return render(
            request, "datasets/import.html", {"upload": upload, "job": upload.job, "can_undo": can_undo}
        )
    is_new_dataset = upload.dataset is None or not upload.dataset.version
    options, found, problem = review(
        upload.paths(), ReadOptions(**upload.options), request.POST, is_addition=not is_new_dataset
    )
    if request.POST:
        uploading.remember(upload, options)
    pseudonymise = bool(upload.dataset and upload.dataset.is_pseudonymised)
    if request.POST and is_new_dataset:
        pseudonymise = bool(request.POST.get("pseudonymise"))
    name = upload.dataset.name if upload.dataset else uploading.suggested_name(upload)
    kept = upload.dataset.kept_columns if upload.dataset else []
    if {"kept_columns", "offers_columns"} & request.POST.keys():
        kept = request.POST.getlist("kept_columns")
    typed = {"name": name, **request.POST.dict(), "pseudonymise": pseudonymise, "kept_columns": kept}
    form = PreviewForm(options, found, typed, is_new_dataset)
    if pseudonymise:
        people = pseudonymiser_of(project.pk)
        found.posts = [pseudonymised(post, people) for post in found.posts]
    context = {"upload": upload, "form": form, "preview": found, "problem": problem}
    context["shows_labels"] = not blinding.labels_in_project(request.user, project)
    if "start" in request.POST and form.is_valid() and not (problem or found.questions):
        uploading.start_import(
            upload,
            form.cleaned_data.get("name", ""),
            options,
            pseudonymise=pseudonymise,
            kept_columns=kept,
            user=request.user,
        )
        return redirect(upload)
    if upload.dataset and not (is_new_dataset or problem):
        context["forecast"] = forecast(upload.dataset, found, kept)
    return render(request, "datasets/preview.html", context)


@project_view()
@require_POST
def discard(request: Request, project: Project, upload_id: int) -> HttpResponse:
    with errors_as_messages(request):
        uploading.discard(get_object_or_404(uploading.uploads_of(project), pk=upload_id))
    return redirect(project)


@dataset_view(blind_safe=True)
@require_POST
def undo(request: Request, dataset: Dataset, upload_id: int) -> HttpResponse:
    upload = get_object_or_404(dataset.uploads, pk=upload_id)
    if not undoing.may_undo(upload, request.user):
        raise PermissionDenied("Only an owner, or whoever made an import, can undo it.")
    with errors_as_messages(request):
        undoing.undo(upload, request.user)
    return redirect(upload)


@dataset_view()
def rejected(request: Request, dataset: Dataset, upload_id: int) -> HttpResponseBase:
    upload: Upload = get_object_or_404(dataset.uploads.exclude(rejected_file=""), pk=upload_id)
    return download(request, f"{upload.title} rejected", files.load_frame(upload.rejected_file))
