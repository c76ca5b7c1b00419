"""The forms of a dataset's page of columns."""

from typing import Any, NamedTuple

from django import forms
from django.template.defaultfilters import filesizeformat

from annotation.datasets import authors, column_types
from annotation.datasets.column_types import ColumnType
from annotation.datasets.columns import Column, chosen_types
from annotation.datasets.models import Dataset


class ColumnFields(NamedTuple):
    column: Column
    type: forms.BoundField
    keep: forms.BoundField


class TypesForm(forms.Form):
    """For one page of the columns. Its fields go by name, since an import may add columns meanwhile."""

    def __init__(self, dataset: Dataset, columns: list[Column], data: Any) -> None:
        super().__init__(data)
        self.dataset, self.columns = dataset, columns
        types = [(kind.value, kind.value.capitalize()) for kind in ColumnType]
        for column in columns:
            self.fields[f"type_{column.name}"] = forms.ChoiceField(
                choices=types,
                initial=column.type.value,
                required=False,
                widget=forms.Select({"aria-label": f"Type of {column.name}"}),
            )
            self.fields[f"keep_{column.name}"] = forms.BooleanField(
                initial=column.name in dataset.kept_columns,
                required=False,
                widget=forms.CheckboxInput({"aria-label": f"Keep {column.name}"}),
            )

    def rows(self) -> list[ColumnFields]:
        return [
            ColumnFields(each, self[f"type_{each.name}"], self[f"keep_{each.name}"]) for each in self.columns
        ]

    def save(self) -> None:
        dataset = self.dataset
        chosen = chosen_types(dataset)
        sent = [column for column in self.columns if self.cleaned_data[f"type_{column.name}"]]
        for column in sent:
            chosen[column.name] = self.cleaned_data[f"type_{column.name}"]
            if chosen[column.name] == column_types.guessed(column.guess):
                del chosen[column.name]
        if not dataset.is_pseudonymised:
            kept = set(dataset.kept_columns) - {column.name for column in sent}
            ticked = {column.name for column in sent if self.cleaned_data[f"keep_{column.name}"]}
            dataset.kept_columns = sorted(kept | ticked)
        dataset.chosen_types = {
            kind: [name for name in chosen if chosen[name] == kind] for kind in {*chosen.values()}
        }
        dataset.save(update_fields=["chosen_types", "kept_columns"])


class AuthorsForm(forms.Form):
    file = forms.FileField(
        label="Table", help_text="CSV, Excel, Parquet or JSON Lines, with a row an author."
    )
    author_column = forms.CharField(
        label="Column of authors", required=False, help_text="If empty, the one that names most of them."
    )
    columns = forms.CharField(
        label="Columns to keep", required=False, help_text="With commas between. If empty, all."
    )

    def clean_file(self) -> Any:
        if self.cleaned_data["file"].size > authors.MOST_BYTES:
            raise forms.ValidationError(f"The table can be at most {filesizeformat(authors.MOST_BYTES)}.")
        return self.cleaned_data["file"]

    def clean_columns(self) -> list[str]:
        return [name.strip() for name in self.cleaned_data["columns"].split(",") if name.strip()]
