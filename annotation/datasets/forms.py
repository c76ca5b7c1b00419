from typing import Any

from django import forms
from django.conf import settings


class ManyFiles(forms.FileInput):
    allow_multiple_selected = True


class UploadForm(forms.Form):
    file = forms.Field(label="Files of posts", widget=ManyFiles)
    most_bytes = settings.MAX_UPLOAD_BYTES

    def clean_file(self) -> list[Any]:
        return [forms.FileField().clean(file) for file in self.cleaned_data["file"]]


class RenameForm(forms.Form):
    name = forms.CharField(label="Dataset name", max_length=120)
