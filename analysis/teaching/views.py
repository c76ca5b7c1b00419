from django.contrib import messages
from django.db import transaction
from django.http import HttpResponse, HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from analysis.engine.classifiers.catalogue import AT_RANDOM, LINEAR
from analysis.supervised.launching import launch_classifier
from analysis.teaching.curve import change_chart, foresight_chart
from analysis.teaching.forms import MoreForm, TeachingForm
from annotation.datasets.access import dataset_view
from annotation.datasets.models import Dataset
from annotation.datasets.selection import Selection
from annotation.labelling import teaching
from annotation.labelling.gold import freeze_gold
from annotation.labelling.scope import Scope
from topicsite.exhibits.page import render_exhibits
from topicsite.forms import errors_as_messages, errors_on
from topicsite.projects.access import Request


@dataset_view(blind_safe=True)
def new(request: Request, dataset: Dataset) -> HttpResponse:
    selection = Selection(dataset.current, request.POST or request.GET, request.user)
    form = TeachingForm(request.POST or None, selection, request.user, request.GET.getlist("label"))
    if "codebook" in request.GET:
        form.initial["codebook"] = request.GET["codebook"]
    if form.is_valid():
        with errors_on(form):
            return redirect(form.start(request.user))
    return render(request, "teaching/new.html", {"form": form, "selection": selection})


@dataset_view()
def curve(request: Request, dataset: Dataset, round_id: int) -> HttpResponseBase:
    round_ = get_object_or_404(dataset.rounds.teaching().select_related("job"), pk=round_id)
    lessons = teaching.Lessons.of(round_)
    context = {
        "round": round_,
        "job": round_.job,
        "lessons": lessons,
        "answers": teaching.answer_count(round_),
        "calm": teaching.CALM,
        "charts": [change_chart(lessons), foresight_chart(lessons)] if lessons.curve else [],
    }
    return render_exhibits(request, "teaching/curve.html", context)


@dataset_view(blind_safe=True)
@require_POST
def more(request: Request, dataset: Dataset, round_id: int) -> HttpResponse:
    round_, form = get_object_or_404(dataset.rounds.teaching(), pk=round_id), MoreForm(request.POST)
    if not form.is_valid():
        messages.error(request, f"Say how many more posts, from 1 to {teaching.MOST_TEXTS:,}.")
        return redirect(round_)
    with errors_as_messages(request):
        teaching.ask_for_more(round_, form.cleaned_data["count"])
    return redirect(round_)


@dataset_view()
@require_POST
def classifier(request: Request, dataset: Dataset, round_id: int) -> HttpResponse:
    """Freezes the labels so far, and trains on them all."""
    round_ = get_object_or_404(dataset.rounds.teaching(), pk=round_id)
    lessons = teaching.Lessons.of(round_)
    with errors_as_messages(request), transaction.atomic():
        scope = Scope(dataset, round_.codebook, round_, teaching.question_of(round_))
        gold = freeze_gold(scope, "adjudicated", False, round_.name, request.user)
        trained = launch_classifier(
            gold,
            None,
            request.user,
            question=(str(round_.codebook), scope.question),
            method=LINEAR,
            settings={"encoder": lessons.encoder, "download": lessons.download},
            split=AT_RANDOM,
            test_share=0.2,
            seed=0,
        )
        return redirect(trained)
    return redirect(round_)
