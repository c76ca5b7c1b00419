from typing import Any

from django import forms
from django.core.files.uploadedfile import UploadedFile

from analysis.supervised.models import Classifier

MOST_TABLE_BYTES = 200_000_000


class ApplyForm(forms.Form):
    target = forms.TypedChoiceField(label="Dataset", coerce=int)
    level = forms.TypedChoiceField(label="Labels", coerce=int, required=False, empty_value=None)

    def __init__(self, classifier: Classifier, data: Any = None) -> None:
        super().__init__(data, initial={"target": classifier.dataset_id})
        self.datasets = classifier.dataset.project.datasets.ready().in_bulk()
        self.levels = {level.pk: level for level in classifier.levels.all()}
        self.fields["target"].choices = [(pk, each.name) for pk, each in self.datasets.items()]  # type: ignore[attr-defined]
        self.fields["level"].choices = [(pk, each.name.title()) for pk, each in self.levels.items()]  # type: ignore[attr-defined]
        if len(self.levels) == 1:
            self.fields["level"].widget = forms.HiddenInput()


class PagesForm(forms.Form):
    file = forms.FileField(
        label="Table of linked pages",
        help_text="Columns url and text, in CSV, xlsx, Parquet or JSON. Write links as the posts do.",
    )

    def clean_file(self) -> UploadedFile:
        return within_limit(self.cleaned_data["file"], "Upload it in parts.")


def within_limit(file: UploadedFile, advice: str) -> UploadedFile:
    if (file.size or 0) > MOST_TABLE_BYTES:
        raise forms.ValidationError(f"A table may have {MOST_TABLE_BYTES // 10**6} MB. {advice}")
    return file
