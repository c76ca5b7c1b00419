"""What several endpoints take and give."""

from typing import Any, Literal, get_args

from ninja import Field, Schema
from pydantic import ConfigDict, ValidationInfo, model_validator

from annotation.datasets.selection import EXAMPLES, KINDS, SelectionForm
from topicsite.tables import writing

Format = Literal["jsonl", "parquet", "csv"]
FORMATS = "`jsonl` and `parquet` are exact. `csv` is safe in a spreadsheet, and so alters some texts."
_FILES: dict[str, Any] = {
    writing.FORMATS[name].content_type.partition(";")[0]: {} for name in get_args(Format)
}
AS_A_FILE = {"responses": {200: {"content": _FILES}}}
MOST_LISTED = 100


class Error(Schema):
    error: str
    fields: dict[str, list[str]] = Field(description="What is wrong with each parameter that is at fault.")


class Strict(Schema):
    """A misspelt name is refused, or a default would silently take its place."""

    model_config = ConfigDict(extra="forbid")

    @model_validator(mode="after")
    def _has_every_name(self, info: ValidationInfo) -> "Strict":
        """Ninja passes on only the known names of a query or a form."""
        request, known = (info.context or {})["request"], type(self).model_fields
        if request.method == "POST" and request.GET:
            raise ValueError("A POST takes its parameters in the body, and not in the address.")
        form = request.POST if request.content_type == "multipart/form-data" else {}
        for name in request.GET if request.method == "GET" else form:
            if name not in known:
                raise ValueError(f"There is no parameter “{name}”. There are: {', '.join(known)}.")
        return self

    def given(self) -> dict[str, Any]:
        return self.model_dump(exclude_none=True)


class Newest(Strict):
    before: int | None = Field(None, description=f"Only lower ids. A list has the newest {MOST_LISTED}.")

    def of(self, rows: Any) -> list[Any]:
        earlier = rows if self.before is None else rows.filter(pk__lt=self.before)
        return list(earlier.order_by("-pk")[:MOST_LISTED])


class Posts(Strict):
    """A `Selection`. Its form checks the values."""

    q: str | None = Field(None, description=f"A search: {EXAMPLES}")
    kind: str | None = Field(None, description=f"One of {', '.join(filter(None, KINDS))}.")
    lang: str | None = Field(None, description="A language's code, such as `en`.")
    since: str | None = Field(None, description="The first date or time. With no zone it is UTC.")
    before: str | None = Field(None, description="The first date or time that is left out.")

    def filter(self) -> dict[str, str]:
        return {name: value for name, value in self.given().items() if name in SelectionForm.base_fields}
