from django import forms
from django.contrib import messages
from django.core.files.uploadedfile import UploadedFile
from django.http import HttpResponse
from django.shortcuts import redirect, render

from analysis.supervised.forms.using import within_limit
from analysis.supervised.outside import import_labels
from analysis.supervised.outside_file import Choices
from annotation.datasets.access import dataset_view
from annotation.datasets.models import Dataset
from annotation.datasets.uploading import local_copy
from topicsite.forms import errors_on
from topicsite.projects.access import Request

KINDS = {"": "Guess", "labels": "Labels, where -1 is one too", "topics": "Topics, where -1 is none"}


class OutsideForm(forms.Form):
    file = forms.FileField(
        help_text="A row a post, with its id or its text, and a label, a topic, or a proportion for each "
        "topic. CSV, xlsx, Parquet or JSON."
    )
    source = forms.CharField(
        label="Model", max_length=120, help_text="Such as “BERTopic 0.17” or “stm, K = 20”."
    )
    origin = forms.CharField(
        label="How they were made",
        max_length=20_000,
        widget=forms.Textarea({"rows": 4}),
        help_text="The version, the settings or the prompt, and any labels that it learned from. "
        "This goes into the report's methods.",
    )
    id = forms.CharField(label="Post id", required=False)
    label = forms.CharField(label="Label or topic", required=False)
    kind = forms.ChoiceField(label="That column has", choices=KINDS.items(), required=False)
    is_in_order = forms.BooleanField(
        label="Match by order: there is a row for each post, as “Browse” downloads them", required=False
    )

    def clean_file(self) -> UploadedFile:
        return within_limit(self.cleaned_data["file"], "Leave out the columns that are not needed.")


@dataset_view()
def import_file(request: Request, dataset: Dataset) -> HttpResponse:
    form = OutsideForm(request.POST, request.FILES) if request.method == "POST" else OutsideForm()
    if form.is_valid():
        given = form.cleaned_data
        choices = Choices(given["id"], given["label"], given["kind"], given["is_in_order"])
        with errors_on(form, "file"):
            with local_copy(given["file"]) as path:
                applied, notes = import_labels(dataset, path, choices, given["source"], given["origin"])
            messages.success(request, " ".join(notes))
            return redirect(applied)
    return render(request, "supervised/import.html", {"form": form})
