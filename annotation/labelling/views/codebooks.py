from django import forms
from django.contrib import messages
from django.http import HttpResponse, HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse

from annotation.datasets.access import dataset_view
from annotation.datasets.models import Dataset
from annotation.datasets.uploading import local_copy
from annotation.labelling import editing
from annotation.labelling.codebook_files import as_json, as_table, read_codebook
from annotation.labelling.codebooks import create_codebook, revise, simple_scheme
from annotation.labelling.forms import CodebookForm
from annotation.labelling.scheme import KINDS
from topicsite.errors import InputError
from topicsite.exhibits.downloads import attachment, download
from topicsite.forms import errors_on
from topicsite.projects.access import Request


class UploadForm(forms.Form):
    file = forms.FileField(
        label="File",
        help_text="A codebook that was downloaded here, or a spreadsheet with a row for each label, headed "
        "“label”, “definition” and, if you have them, “examples”, “group” and “question”.",
    )


@dataset_view(blind_safe=True)
def new(request: Request, dataset: Dataset) -> HttpResponse:
    is_import = "import" in request.POST or bool(request.FILES)
    form = CodebookForm(None if is_import else request.POST or None)
    upload = UploadForm(request.POST, request.FILES) if is_import else UploadForm()
    if upload.is_valid():
        with errors_on(upload, "file"), local_copy(upload.cleaned_data["file"]) as path:
            name, scheme, notes = read_codebook(path)
            codebook = create_codebook(dataset.project, request.user, name, scheme)
            count = sum(len(question.options) for question in scheme.questions)
            messages.success(request, " ".join([f"Imported {count:,} labels.", *notes]))
            return redirect("codebook", dataset.pk, codebook.pk)
    if form.is_valid():
        given = form.cleaned_data
        with errors_on(form, "labels"):
            codebook = create_codebook(
                dataset.project, request.user, given["name"], simple_scheme(given["labels"])
            )
            return redirect("codebook", dataset.pk, codebook.pk)
    return render(request, "labelling/codebook_new.html", {"form": form, "upload": upload})


@dataset_view(blind_safe=True)
def edit(request: Request, dataset: Dataset, codebook_id: int) -> HttpResponse:
    codebook = get_object_or_404(dataset.project.codebooks, pk=codebook_id)
    scheme, based_on, problem = codebook.latest.scheme, str(codebook.latest.number), ""
    name = request.POST.get("name", "").replace("\0", "").strip()[:120] or codebook.name
    if request.method == "POST":
        scheme, based_on = editing.scheme_from(request.POST), request.POST.get("based_on", "")
        if "rearrange" in request.POST:
            editing.rearrange(scheme, request.POST["rearrange"])
        else:
            try:
                number = int(based_on) if based_on.isdecimal() else 0
                version = revise(codebook, request.user, editing.without_blanks(scheme), number)
            except InputError as error:
                problem = str(error)
            else:
                dataset.project.codebooks.filter(pk=codebook.pk).update(name=name)
                messages.success(request, f"The codebook is at version {version.number}.")
                if "start_round" in request.POST:
                    return redirect(reverse("round_new", args=[dataset.pk], query={"codebook": codebook.pk}))
                return redirect("codebook", dataset.pk, codebook.pk)
    context = {
        "codebook": codebook,
        "name": name,
        "scheme": scheme,
        "based_on": based_on,
        "problem": problem,
        "kinds": KINDS,
        "versions": codebook.versions.defer("content").select_related("created_by").order_by("-number"),
    }
    return render(request, "labelling/codebook.html", context)


@dataset_view(blind_safe=True)
def version(request: Request, dataset: Dataset, codebook_id: int, number: int) -> HttpResponseBase:
    codebook = get_object_or_404(dataset.project.codebooks, pk=codebook_id)
    shown = get_object_or_404(codebook.versions, number=number)
    if request.GET.get("file") == "json":
        return attachment(f"codebook-{codebook.pk}-version-{number}.json", as_json(shown), "application/json")
    if "format" in request.GET:
        return download(request, f"{codebook} version {number}", as_table(shown))
    return render(request, "labelling/codebook_version.html", {"codebook": codebook, "version": shown})
