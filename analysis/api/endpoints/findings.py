"""A finding's figures, with what the page says beside them."""

from typing import Any, Literal, TypeAlias

from ninja import Field, Query, Router, Schema
from ninja.errors import HttpError

from analysis.api.access import ANALYST, Request, refuse_if_blind
from analysis.api.endpoints.runs import finished
from analysis.api.errors import FieldError, require_valid
from analysis.api.schemas import AS_A_FILE, FORMATS, Format, Posts
from analysis.findings.answers import Answer, answer
from analysis.findings.controls import choices_for
from analysis.findings.kinds import KINDS
from analysis.findings.question import Question
from analysis.findings.sources import Source, named_or_usual
from topicsite.errors import InputError
from topicsite.exhibits.chart import URL
from topicsite.exhibits.downloads import download
from topicsite.lanes import Lane
from topicsite.links import shareable

router = Router(tags=["Findings"])
Name: TypeAlias = Literal[tuple(KINDS)]  # type: ignore[valid-type]


class Asked(Posts):
    of: str | None = Field(
        None,
        description="`topics-RUN`, `themes-RUN`, `labels-ID` or `gold-NUMBER`. Otherwise the newest run.",
    )
    by: str | None = Field(None, description="The column of the groups; empty for none. Otherwise a guess.")
    cuts: str | None = Field(None, description="Where to cut a column of numbers into groups: `10 100`.")
    first: str | None = Field(None, description="A group to compare, by its search: `party=Green`.")
    second: str | None = Field(None, description="The other group, or `*` for all the rest.")
    fixed: str | None = Field(None, description="A column to hold fixed.")
    weigh: str | None = Field(None, description="What counts once: `posts`, `authors` or `texts`.")
    sample: str | None = Field(None, description="The number of the gold set that corrects it, or `none`.")
    topic: str | None = Field(None, description="For `words`: the number of the topic or label.")
    show: str | None = Field(None, description="For `over-time`: up to 12 such numbers, with commas.")
    width: str | None = Field(None, description="For `over-time`: the bins, such as `1d`, `1w` or `1mo`.")
    date: str | None = Field(None, description="For `event`: its date.")
    event: str | None = Field(None, description="For `event`: its name.")
    value: str | None = Field(None, description="For `response`: a column of numbers.")
    format: Format | None = Field(None, description=f"For the rows as a file. {FORMATS}")


class Finding(Schema):
    of: str
    options: dict[str, str] = Field(description="What it used, with every default spelt out.")
    sentence: str
    covers: str = Field(description="What an interval covers.")
    circular: list[str] = Field(description="What it is about, and the topics were also found by.")
    notes: list[str]
    page: str = Field(description="Its address on the site.")
    rows: list[dict[str, Any]] = Field(
        description="For `shares`: `number`, `name`, `group`, `posts`, and the `share` with its 95 % "
        "interval, `low` to `high`, as fractions. The others have the columns of the page's table or figure."
    )


@router.get(
    "/datasets/{int:dataset_id}/findings/{finding}", auth=ANALYST, response=Finding, openapi_extra=AS_A_FILE
)
@Lane.DOWNLOADS
def findings(request: Request, dataset_id: int, finding: Name, asked: Query[Asked]) -> Any:
    """Shares of topics or labels with their intervals, by group, or another finding of the site's."""
    question = Question(_source(request, asked.of), asked.given())
    require_valid(question.selection.form)
    answered = answer(finding, question)
    _refuse_stand_ins(answered)
    if not (found := answered.finding):
        raise InputError(answered.fault)
    rows = found.data.drop(URL, strict=False)
    if asked.format:
        return download(request, f"{finding} of {question.source.key}", rows)
    return {
        "of": question.source.key,
        "options": answered.options,
        "sentence": found.sentence,
        "covers": answered.covers,
        "circular": answered.circular,
        "notes": found.notes,
        "page": shareable(request, question.url(KINDS[finding].page, **answered.options)).url,
        "rows": rows.to_dicts(),
    }


def _source(request: Request, key: str | None) -> Source:
    if not (source := named_or_usual(request.dataset, key)):
        raise HttpError(409, "This dataset has no topics or labels yet. Launch a run first.")
    if source.run:
        finished(source.run)
    if source.gold:
        refuse_if_blind(request, shows_answers=True)
    return source


def _refuse_stand_ins(answered: Answer) -> None:
    """For a choice that does not exist, a page shows the default in its form. A program would not notice."""
    question = answered.counted.question
    if question.lost:
        offered = {each.name: [value for value, _ in each.choices] for each in choices_for(answered.counted)}
        faults = {}
        for name in sorted(question.lost):
            choices = ", ".join(f"“{each}”" for each in offered.get(name, [question.options[name]]))
            faults[name] = [f"“{question.given[name]}” is not among the choices: {choices}."]
        raise FieldError(faults)
