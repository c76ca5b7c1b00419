"""Listing runs, launching one, and continuing one with later posts."""

from datetime import datetime
from typing import Any, Literal

from django.forms import BaseForm
from ninja import Body, Field, Query, Router, Schema, Status
from ninja.errors import HttpError

from analysis.api.access import ANALYST, Request
from analysis.api.endpoints.jobs import Job
from analysis.api.errors import FieldError, require_valid
from analysis.api.retries import Key, once
from analysis.api.schemas import Newest, Posts, Strict
from analysis.engine.registry import METHODS
from analysis.runs import models
from analysis.runs.forms.assignment import NOTHING_NEW, AssignmentForm
from analysis.runs.forms.encoders import ENCODERS
from analysis.runs.forms.fields import typed
from analysis.runs.forms.guides import OTHERS
from analysis.runs.forms.run import RunForm
from analysis.runs.launching import latest_continuation, launch_assignment, launch_run
from analysis.runs.views.loading import get_run
from topicsite.jobs.models import Job as JobRow
from topicsite.jobs.models import State
from topicsite.repeats.locks import locked

router = Router(tags=["Runs"])
RUNS = "/datasets/{int:dataset_id}/runs"
RUN = RUNS + "/{int:run_id}"


class Run(Schema):
    id: int
    title: str
    method: str
    settings: dict[str, Any]
    origin: models.Origin
    source: int | None = Field(validation_alias="source_id", description="The run that it was made from.")
    experiment: int | None = Field(validation_alias="experiment_id")
    version: int = Field(validation_alias="version.number", description="Of the dataset.")
    posts: int = Field(validation_alias="post_count")
    job: int = Field(validation_alias="job_id")
    state: State = Field(validation_alias="job.state")
    created_at: datetime


class Encoding(Strict):
    encoder: Literal[tuple(ENCODERS)] | None = None  # type: ignore[valid-type]
    download: bool | None = Field(None, description="Allow the server to download the encoder, once.")


class Launch(Encoding, Posts):
    """Whatever is left out is as the site's form opens."""

    method: Literal[tuple(METHODS)] | None = None  # type: ignore[valid-type]
    k: int | None = Field(None, description="The number of topics.")
    settings: dict[str, bool | int | float | str | list[str] | None] = Field(
        {}, description="The method's other settings, by their names in Python.", examples=[{"seed": 1}]
    )
    about_time: bool | None = Field(None, description="The study is about time, so time is no evidence.")
    about_people: bool | None = Field(None, description="The study is about people, so they are no evidence.")
    guides: str | None = Field(None, description="Topics that you expect, one a line: `name: some words`.")
    others: Literal[tuple(OTHERS)] | None = Field(None, description="What becomes of the other posts.")  # type: ignore[valid-type]
    gold: int | None = Field(None, description="The number of a gold set to score against.")
    mask: list[str] | None = Field(None, description="Hashtags to cut from the text.")


@router.get(RUNS, auth=ANALYST, response=list[Run], summary="A dataset's runs, newest first")
def runs(request: Request, dataset_id: int, asked: Query[Newest]) -> list[models.Run]:
    return asked.of(request.dataset.runs.select_related("job", "version").defer("loss", "details"))


@router.post(RUNS, auth=ANALYST, response={202: Job}, summary="Launch a run")
def launch(request: Request, dataset_id: int, asked: Launch, key: Key = None) -> JobRow:
    """Derive topics from the dataset's posts as they now stand."""

    def start() -> JobRow:
        form = _filled(request, asked)
        method = form.cleaned_data["method"]
        return launch_run(form.version, request.user, method, form.settings, **form.posts).job

    return once(request, key, asked.given(), start)


@router.get(RUN, auth=ANALYST, response=Run, summary="One run")
def run(request: Request, dataset_id: int, run_id: int) -> models.Run:
    return get_run(request.dataset, run_id)


@router.post(RUN + "/continue", auth=ANALYST, response={200: Job, 202: Job})
def continue_run(request: Request, dataset_id: int, run_id: int, asked: Body[Encoding] = None) -> Status:  # type: ignore[assignment]
    """Bring a run's topics up to date with the dataset. The job's `run` has the earlier posts and the new.

    It goes on from the run's latest continuation, so a script can name the same run every day. If no post is
    new, it starts nothing and answers 200 with that run's job.
    """
    named = get_run(request.dataset, run_id)
    with locked(f"{named.dataset_id:x}"):
        latest = get_run(request.dataset, latest_continuation(named))
        if latest.job.is_active and latest.version.number >= request.dataset.version:
            return Status(202, latest.job)
        if not finished(latest).can_continue:
            raise HttpError(409, f"Run {latest.pk} has the topics of another dataset, and cannot continue.")
        later = _continued(request, latest, asked.given() if asked else {})
    return Status(202, later.job) if later else Status(200, latest.job)


def finished(run: models.Run) -> models.Run:
    if not run.job.is_done:
        raise HttpError(409, f"Run {run.pk} has no topics: its job, {run.job_id}, is {run.job.state}.")
    return run


def _filled(request: Request, asked: Launch) -> RunForm:
    blank = RunForm(request.dataset.current, request.user, None, {})
    data = _as_it_opens(blank, blank.encoding)
    data |= {name: typed(value) for name, value in asked.given().items() if name != "settings"}
    data["download"] = asked.download
    method = METHODS[data["method"]]
    own = {each.setting.name: field for field, each in blank.shared.items() if method.name in each.methods}
    for name, value in asked.settings.items():
        if name not in own:
            raise FieldError({"settings": [f"{method.title} has no “{name}”. It has: {', '.join(own)}."]})
        data[own[name]] = typed(value)
    # The page hides what a method has no use for.
    for name in ("encoder", "guides"):
        if getattr(asked, name) and name not in method.defaults:
            raise FieldError({name: [f"{method.title} takes no {name}."]})
    form = RunForm(blank.version, request.user, data, {})
    if not form.is_valid():
        parts = [form.selection.form, form.guiding, *([form.encoding] * ("encoder" in method.defaults))]
        require_valid(form, *parts, names={field: f"settings.{name}" for name, field in own.items()})
    return form


def _continued(request: Request, run: models.Run, given: dict[str, Any]) -> models.Run | None:
    blank = AssignmentForm(run, request.user, None)
    if run.dataset_id not in dict(blank.offered):
        return None
    data = _as_it_opens(blank.encoding) | blank.selection.filter | given | {"target": str(run.dataset_id)}
    if "encoder" in given:
        data.pop("other_encoder", None)
    form = AssignmentForm(run, request.user, data)
    if form.has_error("__all__", NOTHING_NEW):
        return None
    require_valid(form, form.selection.form, form.encoding)
    record, encoding = form.selection.record(), form.encoding.cleaned_data
    return launch_assignment(run, form.version, request.user, record, **encoding)


def _as_it_opens(*forms: BaseForm) -> dict[str, Any]:
    """What a browser would send if nobody touched them."""
    return {field.name: field.value() for form in forms for field in form if field.value() is not None}
