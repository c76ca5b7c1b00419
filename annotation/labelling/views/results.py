"""What coders answered: agreement, the posts behind it, flags, exports and gold."""

import polars as pl
from django.db.models import Max
from django.http import Http404, HttpResponse, HttpResponseBase, QueryDict
from django.shortcuts import get_object_or_404, redirect, render

from annotation.datasets.access import dataset_view
from annotation.datasets.browsing import browse
from annotation.datasets.exporting import keeps_types
from annotation.datasets.models import Dataset
from annotation.labelling.agreement import Report
from annotation.labelling.answers import Answers
from annotation.labelling.coded_sample import NoSampleError, coded_sample
from annotation.labelling.exporting import SHAPES, label_batches
from annotation.labelling.forms import FreezeForm
from annotation.labelling.gold import freeze_gold
from annotation.labelling.models import Label, Slot, Status
from annotation.labelling.precision import Precision
from annotation.labelling.rules import RULES, settled
from annotation.labelling.scope import Scope
from topicsite.exhibits.downloads import download
from topicsite.exhibits.page import render_exhibits
from topicsite.forms import errors_on
from topicsite.lanes import Lane
from topicsite.projects.access import Request


@dataset_view(shows_answers=True)
def agreement(request: Request, dataset: Dataset, kind: str, key: int) -> HttpResponseBase:
    scope = Scope.of(dataset, kind, key, request.GET)
    newest = Label.objects.aggregate(newest=Max("pk"))["newest"]
    stamp = f"{newest}.{scope.codebook.latest.number}"
    if request.htmx and request.headers.get("X-Shown") == stamp:
        return HttpResponse(status=204)
    report = Report(scope)
    exhibits = {
        "by_label": report.by_label(),
        "by_pair": report.by_pair(),
        "confusion": report.confusion(_number(request.GET, "pair")),
        "over_time": report.over_time(),
    }
    if "exhibit" in request.GET and (format_ := request.GET.get("format")) != "html":
        exhibits = {
            name: each and report.for_download(each, format_ == "tex") for name, each in exhibits.items()
        }
    context = {
        "scope": scope,
        "stamp": stamp,
        "is_live": any(round_.closed_at is None for round_ in scope.answers.pool.sources),
        "report": report,
        **exhibits,
        "exports": [(title, scope.url("label_export", shape=shape)) for shape, title in SHAPES.items()],
        "posts_url": scope.url("labelled_posts", start=1),
    }
    return render_exhibits(request, "labelling/agreement.html", context)


@dataset_view(shows_answers=True)
def precision(request: Request, dataset: Dataset, round_id: int) -> HttpResponseBase:
    round_ = get_object_or_404(dataset.rounds.ready(), pk=round_id)
    if not round_.checks_topics:
        raise Http404
    found = Precision(round_)
    context = {"scope": found.scope, "precision": found, "chart": found.chart(), "table": found.table()}
    return render_exhibits(request, "labelling/precision.html", context)


@dataset_view(shows_answers=True)
def posts(request: Request, dataset: Dataset, kind: str, key: int) -> HttpResponseBase:
    scope = Scope.of(dataset, kind, key, request.GET)
    answers, question = scope.answers, scope.question
    items = _matching(answers, request.GET)
    post_of = answers.post_of_item()
    chosen = {"key": pl.Series([post_of[item] for item in items], dtype=pl.Int64)}
    for coder in sorted({coder for item in items for coder in answers.by_item[item]}):
        given = [answers.by_item[item].get(coder) for item in items]
        chosen[f"{coder}:"] = pl.Series([None if value is None else question.named(value) for value in given])
    title = f"Labelled posts of {scope}"
    return browse(request, dataset.current, title, pl.DataFrame(chosen), back_url=scope.url("agreement"))


@dataset_view(shows_answers=True)
def flags(request: Request, dataset: Dataset, kind: str, key: int) -> HttpResponseBase:
    scope = Scope.of(dataset, kind, key, request.GET)
    slots = Slot.objects.seated(scope.rounds).order_by("-answered_at")
    notes = slots.values_list("item__post", "seat__coder__name", "status", "note")
    rows = [*notes.filter(is_flagged=True), *notes.filter(is_flagged=False, status=Status.SKIPPED)]
    schema = {"key": pl.Int64, "coder": pl.String, "status": pl.String, "note": pl.String}
    chosen = pl.DataFrame(rows, schema, orient="row").with_columns(pl.col("note").replace("", None))
    return browse(request, dataset.current, "Flags and skips", chosen, "labelling/flags.html", scope=scope)


@Lane.DOWNLOADS
@dataset_view(shows_answers=True)
def export(request: Request, dataset: Dataset, kind: str, key: int) -> HttpResponseBase:
    scope = Scope.of(dataset, kind, key, request.GET)
    shape = request.GET.get("shape", "long")
    if shape not in SHAPES:
        raise Http404
    return download(request, f"{scope} labels {shape}", label_batches(scope, shape, keeps_types(request)))


@dataset_view(shows_answers=True)
def freeze(request: Request, dataset: Dataset, kind: str, key: int) -> HttpResponse:
    scope = Scope.of(dataset, kind, key, request.GET)
    form = FreezeForm(request.POST or None, initial={"name": str(scope)})
    form.fields["rule"].choices = [  # type: ignore[attr-defined]
        (rule, f"{words} ({len(settled(scope.answers, rule)):,} texts)") for rule, words in RULES.items()
    ]
    if not any(option.group for option in scope.question.options):
        del form.fields["coarse"]
    if form.is_valid():
        given = form.cleaned_data
        with errors_on(form):
            return redirect(
                freeze_gold(scope, given["rule"], given.get("coarse", False), given["name"], request.user)
            )
    context = {"scope": scope, "form": form, "adjudicate_url": scope.url("adjudicate")}
    if scope.rounds and not scope.is_pilot:
        try:
            context["sample"] = coded_sample(scope.answers, "adjudicated").facts
        except NoSampleError as reason:
            context["why_no_sample"] = reason
    return render(request, "labelling/freeze.html", context)


def _matching(answers: Answers, query: QueryDict) -> list[int]:
    """The items behind a cell of the matrix, a label's row, a pair of coders or a stretch of the work."""
    by_item = answers.by_item
    if "start" in query:
        by_last_answer = reversed(dict.fromkeys(answer.item for answer in reversed(answers.in_order)))
        shared = [item for item in by_last_answer if len(by_item[item]) > 1]
        return shared[_number(query, "start") - 1 : _number(query, "end") or None]
    items = list(by_item)
    if "stratum" in query:
        items = [item for item in items if answers.pool.items[item][0].stratum == query["stratum"]]
    if "label" in query:
        items = [item for item in items if any(query["label"] in value for value in by_item[item].values())]
    for side in ("first", "second"):
        if coder := query.get(side):
            items = [item for item in items if coder in by_item[item]]
            if label := query.get(f"{side}_label"):
                items = [item for item in items if label in by_item[item][coder]]
    return items


def _number(query: QueryDict, name: str) -> int:
    written = query.get(name, "")
    return int(written) if written.isdecimal() and len(written) < 10 else 0
