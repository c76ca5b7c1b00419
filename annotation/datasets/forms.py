from typing import Any

from django import forms
from django.conf import settings

from annotation.formats import FIELDS, Preview, ReadOptions


class ManyFiles(forms.FileInput):
    allow_multiple_selected = True


class UploadForm(forms.Form):
    file = forms.Field(label="Files of posts", widget=ManyFiles)
    most_bytes = settings.MAX_UPLOAD_BYTES

    def clean_file(self) -> list[Any]:
        return [forms.FileField().clean(file) for file in self.cleaned_data["file"]]


class MappingForm(forms.Form):
    """How to read an upload. Its fields follow what the preview found."""

    name = forms.CharField(label="Dataset name", max_length=120)
    pseudonymise = forms.BooleanField(
        label="Pseudonymise authors and mentions",
        required=False,
        help_text="For good, and in later imports too. Further columns and the uploaded files are not kept.",
    )
    sheet = forms.ChoiceField(required=False)
    day_first = forms.ChoiceField(
        label="Order of dates",
        choices=[("", "Work it out"), ("day", "Day first (31/12)"), ("month", "Month first (12/31)")],
        required=False,
    )
    timezone = forms.CharField(
        label="Time zone", required=False, help_text="For times that name none: UTC, Europe/Athens, +02:00."
    )
    encoding = forms.CharField(required=False, help_text="Only if letters look wrong: cp1252, shift_jis.")
    unescape = forms.BooleanField(
        label="Read &amp; &lt; &gt; as & < >",
        required=False,
        help_text="Twitter writes these signs so. Otherwise they are stored as written.",
    )

    def __init__(self, data: Any, preview: Preview, is_new_dataset: bool) -> None:
        super().__init__(data)
        if not is_new_dataset:
            del self.fields["name"], self.fields["pseudonymise"]
        self.fields["sheet"].choices = [(sheet, sheet) for sheet in preview.sheets]  # type: ignore[attr-defined]
        if len(preview.sheets) < 2:
            del self.fields["sheet"]
        columns = [("", "None"), *((column, column) for column in preview.columns)]
        for field, label in FIELDS.items() if preview.is_mappable else ():
            self.fields[f"column_{field}"] = forms.ChoiceField(label=label, choices=columns, required=False)

    def column_fields(self) -> list[forms.BoundField]:
        return [field for field in self if field.name.startswith("column_")]


def read_options(data: Any) -> ReadOptions:
    """What a mapping form's data asks for. The reader checks the values, and names what is wrong."""
    return ReadOptions(
        columns={field: data[f"column_{field}"] for field in FIELDS if f"column_{field}" in data},
        day_first={"day": True, "month": False}.get(data.get("day_first")),
        timezone=data.get("timezone", "").strip() or None,
        encoding=data.get("encoding", "").strip() or None,
        sheet=data.get("sheet") or None,
        unescape=bool(data.get("unescape")),
    )


def form_data(options: ReadOptions, preview: Preview, name: str) -> dict[str, Any]:
    """The reverse of `read_options`, with the reader's guesses for the columns."""
    return {
        "name": name,
        "day_first": {True: "day", False: "month", None: ""}[options.day_first],
        "timezone": options.timezone or "",
        "encoding": options.encoding or "",
        "sheet": options.sheet or "",
        "unescape": options.unescape,
        **{f"column_{field}": column for field, column in preview.mapping.items()},
    }


class RenameForm(forms.Form):
    name = forms.CharField(label="Dataset name", max_length=120)
