"""Editing a run's topics, and the log of the edits."""

import re

import polars as pl
from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpResponse, HttpResponseBase
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils.http import url_has_allowed_host_and_scheme
from django.views.decorators.http import require_POST

from analysis.runs import editing
from analysis.runs.drafting import draft_codebook
from analysis.runs.edit_log import Log
from analysis.runs.models import Run
from analysis.runs.themes import Themes, opens_with
from analysis.runs.topics import Topics
from analysis.runs.views.loading import get_finished_run
from annotation.datasets.access import dataset_view
from annotation.datasets.models import Dataset
from topicsite.errors import InputError
from topicsite.exhibits.downloads import download
from topicsite.forms import errors_as_messages
from topicsite.projects.access import Request

NEW = "new"
EDITS_A_PAGE = 30


@dataset_view()
def organise(request: Request, dataset: Dataset, run_id: int) -> HttpResponse:
    """It is one form, so no button loses the names that were typed."""
    run = get_finished_run(dataset, run_id)
    if request.method != "POST":
        topics = Topics(run)
        return render(request, "runs/organise.html", {"run": run, "topics": topics, "themes": Themes(topics)})
    _save_names(request, run)
    form = request.POST
    with errors_as_messages(request):
        if "codebook" in form:
            draft = draft_codebook(run, request.user)
            messages.success(
                request, "This draft has a label for each topic. Define them before anyone codes."
            )
            return redirect(reverse("codebook", args=[run.dataset_id, draft.pk]))
        if "merge" in form:
            editing.merge(run, numbers_in(request, "topic"), request.user)
        elif "regroup" in form:
            theme = _target(request, "theme")
            editing.put_in_theme(run, request.user, numbers_in(request, "topic"), theme, form.get("name", ""))
    return back(request, run)


def _save_names(request: Request, run: Run) -> None:
    """Only those that this user changed, so that a teammate's newer names stay."""
    for field, name in request.POST.items():
        if found := re.fullmatch(r"(theme_)?name_([0-9]{1,9})", field):
            was = request.POST.get(field.replace("name", "was"))
            with errors_as_messages(request):
                if name != was:
                    editing.rename(run, int(found[2]), str(name), request.user, was, is_theme=bool(found[1]))


@dataset_view()
@require_POST
def move(request: Request, dataset: Dataset, run_id: int) -> HttpResponse:
    run = get_finished_run(dataset, run_id)
    with errors_as_messages(request):
        keys = pl.Series(numbers_in(request, "post") + numbers_in(request, "posts"), dtype=pl.Int64)
        editing.move(run, request.user, keys, _target(request, "to"), request.POST.get("name", ""))
    return back(request, run)


@dataset_view()
def edits(request: Request, dataset: Dataset, run_id: int) -> HttpResponseBase:
    run = get_finished_run(dataset, run_id)
    if request.method == "POST":
        with errors_as_messages(request):
            _undo_or_redo(request, run)
        return back(request, run)
    log = Log(run)
    if "format" in request.GET:
        return download(request, f"{dataset.name} edits of run {run.pk}", log.frame)
    page = Paginator(log.entries, EDITS_A_PAGE).get_page(request.GET.get("page"))
    return render(request, "runs/repair/log.html", {"run": run, "topics": log.topics, "page": page})


def _undo_or_redo(request: Request, run: Run) -> None:
    for number in numbers_in(request, "redo")[:1]:
        editing.redo(run, number)
    for number in numbers_in(request, "undo")[:1]:
        (words,) = [str(each) for each in Log(run).entries if each.edit.number == number] or [""]
        _, *later = editing.undo(run, number, request.user, numbers_in(request, "along"))
        along = f", with {len(later)} later edit{'s' * (len(later) > 1)}" if later else ""
        messages.success(request, f"Undone{along}: {words}. The log can make it again.")


def numbers_in(request: Request, name: str) -> list[int]:
    """A field may repeat, or have several with commas between them."""
    words = ",".join(request.POST.getlist(name)).replace(",", " ").split()
    if not all(re.fullmatch(r"-?[0-9]{1,18}", word) for word in words):
        raise InputError(f"The form's “{name}” must be whole numbers, so nothing was done.")
    return list(map(int, words))


def _target(request: Request, name: str) -> int | None:
    if request.POST.get(name) == NEW:
        return None
    if not (numbers := numbers_in(request, name)):
        raise InputError("Choose where to move them.")
    return numbers[0]


def back(request: Request, run: Run) -> HttpResponse:
    """To the page that the form was on, unless its topic or theme is no more."""
    path = request.POST.get("next", "")
    if not (path.startswith("/") and url_has_allowed_host_and_scheme(path, None)):
        return redirect(run.organise_url)
    return redirect(path if opens_with(path, Topics(run)) else run)
