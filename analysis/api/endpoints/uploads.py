"""Files of posts, into a new dataset or one that exists."""

from dataclasses import fields, replace
from typing import Any

from ninja import Field, File, Form, Router, UploadedFile

from analysis.api.access import ANALYST, BLIND_SAFE, Request
from analysis.api.endpoints.jobs import Job
from analysis.api.errors import FieldError, require_valid
from analysis.api.retries import Key, once
from analysis.api.schemas import Strict
from annotation.datasets import uploading
from annotation.datasets.forms import RenameForm, UploadForm
from annotation.datasets.models import Dataset, Upload
from annotation.datasets.preview_form import review
from annotation.formats import FIELDS, Preview, ReadOptions
from topicsite.errors import InputError
from topicsite.jobs import models

router = Router(tags=["Posts"])

COLUMNS = {field: f"{field}_column" for field in FIELDS} | {"created_at": "time_column"}
ANSWERS = {
    "day_first": "Send day_first=true or day_first=false.",
    "timezone": "Send the zone, as in timezone=UTC or timezone=Europe/Athens.",
    "na_is_label": "Send na_is_label=true or na_is_label=false.",
}


def _column() -> Any:
    return Field(None, description="The column's name, or empty for none. Otherwise it is guessed.")


class Reading(Strict):
    """The options of `topicsite convert`."""

    id_column: str | None = _column()
    text_column: str | None = _column()
    time_column: str | None = _column()
    time_of_day_column: str | None = _column()
    author_column: str | None = _column()
    reply_to_column: str | None = _column()
    retweet_of_column: str | None = _column()
    quote_of_column: str | None = _column()
    label_column: str | None = _column()
    language_column: str | None = _column()
    header_row: int | None = Field(None, ge=0, lt=10**9, description="The line of the names; 0 for none.")
    day_first: bool | None = Field(None, description="Whether 01/02/2024 is 1 February.")
    timezone: str | None = Field(None, description="Of times that name none: UTC, Europe/Athens, +02:00.")
    encoding: str | None = Field(None, description="Only if letters come out wrong: cp1252, shift_jis.")
    sheet: str | None = Field(None, description="Of a workbook.")
    na_is_label: bool | None = Field(None, description="Whether NA is a label, or means no label.")
    unescape: bool | None = Field(None, description="Read `&amp;`, `&lt;` and `&gt;` as the signs.")

    def columns(self) -> dict[str, str]:
        return {field: name for field, own in COLUMNS.items() if (name := getattr(self, own)) is not None}

    def over(self, earlier: ReadOptions) -> ReadOptions:
        given, columns = self.given(), self.columns()
        corrections = {
            layout: {field: name for field, name in chosen.items() if field not in columns}
            for layout, chosen in earlier.corrections.items()
        }
        others = {each.name: given[each.name] for each in fields(earlier) if each.name in given}
        return replace(earlier, columns=earlier.columns | columns, corrections=corrections, **others)


class NewDataset(Reading):
    name: str | None = Field(None, description="Otherwise that of the first file.")
    pseudonymise: bool = Field(False, description="Authors and mentions: for good, and in later imports too.")
    kept_columns: list[str] = Field([], description="The further columns that stay when pseudonymising.")


@router.post("/datasets", auth=ANALYST, response={202: Job}, summary="Upload posts as a new dataset")
def upload(
    request: Request, file: File[list[UploadedFile]], asked: Form[NewDataset], key: Key = None
) -> models.Job:
    """Any files that the site reads. What they leave open is refused, with the parameter that settles it."""
    return once(request, key, asked.given(), lambda: _import(request, asked, None))


@router.post("/datasets/{int:dataset_id}/uploads", auth=BLIND_SAFE, response={202: Job})
def append(
    request: Request, dataset_id: int, file: File[list[UploadedFile]], asked: Form[Reading], key: Key = None
) -> models.Job:
    """Add posts to a dataset. Those that it has are skipped, and the choices of its last import hold."""
    return once(request, key, asked.given(), lambda: _import(request, asked, request.dataset))


def _import(request: Request, asked: Reading, dataset: Dataset | None) -> models.Job:
    require_valid(form := UploadForm(request.POST, request.FILES))
    received = uploading.receive(request.membership.project, request.user, form.cleaned_data["file"], dataset)
    try:
        _start(received, asked)
    except InputError:
        uploading.discard(received)
        raise
    return models.Job.objects.get(upload=received)


def _start(received: Upload, asked: Reading) -> None:
    wanted = asked.over(ReadOptions(**received.options))
    options, found, problem = review(received.paths(), wanted, None, is_addition=bool(received.dataset))
    if faults := _unknown_columns(asked, found) or _left_open(found, problem):
        raise FieldError(faults)
    if not isinstance(asked, NewDataset):
        return uploading.start_import(received, "", options)
    require_valid(form := RenameForm({"name": asked.name or uploading.suggested_name(received)}))
    return uploading.start_import(
        received,
        form.cleaned_data["name"],
        options,
        pseudonymise=asked.pseudonymise,
        kept_columns=asked.kept_columns,
    )


def _unknown_columns(asked: Reading, found: Preview) -> dict[str, list[str]]:
    """A reader passes over a column that a table lacks, since the next file may have it."""
    return {
        COLUMNS[field]: [f"There is no column “{name}”. There are: {', '.join(found.columns)}."]
        for field, name in asked.columns().items()
        if name and found.tables and not any(field in table.chosen for table in found.tables)
    }


def _left_open(found: Preview, problem: str) -> dict[str, list[str]]:
    if problem and not all(table.mapping["text"] for table in found.tables):
        return {"text_column": [f"{problem} Send its name as text_column."]}
    if problem:
        return {"": [problem]}
    return {each.option: [f"{each.text} {ANSWERS[each.option]}"] for each in found.questions}
