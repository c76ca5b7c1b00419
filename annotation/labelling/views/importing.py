"""The form that takes a file of labels."""

from typing import Any

from django import forms
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render

from annotation.datasets.access import dataset_view
from annotation.datasets.models import Dataset
from annotation.datasets.uploading import local_copy
from annotation.formats.vote_columns import Columns
from annotation.formats.votes import read_votes
from annotation.labelling import cards
from annotation.labelling.importing import import_labels
from annotation.labelling.models import Codebook, Round
from topicsite.forms import errors_on
from topicsite.projects.access import Request


class ImportForm(forms.Form):
    file = forms.FileField(
        label="File of labels",
        help_text="A row for each label, a column or a sheet for each coder, or one coder's labels.",
    )
    name = forms.CharField(label="Round name", max_length=120, initial="Imported labels")
    codebook = forms.ModelChoiceField(
        Codebook.objects.none(),
        required=False,
        empty_label="A new one, from the file",
        help_text="Coders are compared only within one codebook.",
    )
    coder_name = forms.CharField(
        label="Coder's name",
        max_length=150,
        required=False,
        help_text="Where the file names no coder. Left empty, it is the sheet's or the file's name.",
    )
    is_pilot = forms.BooleanField(label="This was a pilot", required=False)
    item = forms.CharField(label="Post id", required=False)
    coder = forms.CharField(label="Coder", required=False)
    label = forms.CharField(label="Label", required=False)
    coders = forms.CharField(
        label="Or: one column a coder", required=False, help_text="Names, with commas between."
    )

    def __init__(self, data: Any, files: Any, dataset: Dataset) -> None:
        in_use = dataset.rounds.ready().order_by("-pk").values_list("codebook", flat=True).first()
        super().__init__(data, files, initial={"codebook": in_use})
        self.fields["codebook"].queryset = dataset.project.codebooks.all()  # type: ignore[attr-defined]

    def columns(self) -> Columns:
        given = self.cleaned_data
        coders = tuple(name.strip() for name in given["coders"].split(",") if name.strip())
        return Columns(item=given["item"], coder=given["coder"], label=given["label"], coders=coders)


@dataset_view(blind_safe=True)
def import_file(request: Request, dataset: Dataset) -> HttpResponse:
    form = ImportForm(request.POST or None, request.FILES or None, dataset)
    if form.is_valid():
        given = form.cleaned_data
        round_ = Round(
            dataset=dataset,
            version=dataset.current,
            name=given["name"],
            is_pilot=given["is_pilot"],
            shown_columns=list(cards.BUILT_IN),
            created_by=request.user,
        )
        with errors_on(form, "file"):
            with local_copy(given["file"]) as path:
                file = read_votes(path, form.columns(), given["file"].name, given["coder_name"])
                notes = import_labels(round_, file, given["codebook"], request.user)
            messages.success(request, " ".join(notes))
            return redirect(round_) if round_.pk else redirect("rounds", dataset.pk)
    return render(request, "labelling/import.html", {"form": form})
