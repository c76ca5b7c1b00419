from typing import Any

import polars as pl
from django.contrib import messages
from django.db.models import Prefetch
from django.http import Http404, HttpResponse, HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from analysis.prompting import agreement, launching
from analysis.prompting.consent import require_leave
from analysis.prompting.forms import AskingForm, PromptForm
from analysis.prompting.models import Asking, Fault, Purpose
from analysis.prompting.people import offered_texts, people_of
from analysis.prompting.replies import estimate, estimate_for
from analysis.prompting.views.consent import standing
from annotation.datasets.access import dataset_view
from annotation.datasets.browsing import browse, number_asked, posts_by_key
from annotation.datasets.keys import rows_with
from annotation.datasets.models import Dataset
from annotation.datasets.selection import Selection
from topicsite.bin import is_outside_the_bin
from topicsite.errors import InputError
from topicsite.forms import errors_as_messages
from topicsite.jobs.models import State
from topicsite.projects.access import Request

USUAL_TEXTS = {Purpose.TRIAL: 100, Purpose.TEST: 300}
TEXTS_SHOWN = 5
FEW_TEXTS = 100


@dataset_view()
def prompt_list(request: Request, dataset: Dataset) -> HttpResponse:
    done = Asking.objects.filter(job__state=State.DONE).defer("keys")
    prompts = dataset.prompts.defer("seen").select_related("codebook_version")
    rows = [
        (prompt, {each.purpose: each for each in reversed(prompt.askings.all())})
        for prompt in prompts.prefetch_related(Prefetch("askings", done))
    ]
    return render(request, "prompting/list.html", {"rows": rows, **standing(dataset)})


@dataset_view()
def new(request: Request, dataset: Dataset) -> HttpResponse:
    like = dataset.prompts.filter(number=number_asked(request, "like", 2**31) or 0).first()
    form = PromptForm(dataset, request.POST if request.method == "POST" else None, like)
    if form.is_valid():
        known = dataset.prompts.count()
        prompt = form.save(request.user)
        if dataset.prompts.count() == known:
            messages.info(request, f"That is prompt {prompt.number} again, so no new one was made.")
        return redirect(prompt)
    return render(request, "prompting/new.html", {"form": form, "like": like, **standing(dataset)})


@dataset_view(shows_answers=True)
def detail(request: Request, dataset: Dataset, prompt_id: int) -> HttpResponse:
    prompt, version = get_object_or_404(dataset.prompts, pk=prompt_id), dataset.current
    askings = list(prompt.askings.select_related("job", "version", "labels"))
    people, selection = people_of(prompt, version), Selection(version, request.GET)
    offered, is_busy = offered_texts(prompt, version, people), any(each.job.is_active for each in askings)
    steps: dict[str, dict[str, Any]] = {}
    for purpose in Purpose:
        own = [each for each in askings if each.purpose == purpose]
        done = next((each for each in own if each.job.is_done), None)
        step = steps[purpose.value] = {"name": purpose.value, "done": done}
        step["job"] = own[0].job if own and own[0] != done else None
        step["figures"] = agreement.read(done.figures) if done and done.figures else None
        if is_busy:
            continue
        size = None
        if purpose == Purpose.ALL:
            cost = estimate_for(prompt, selection)
        else:
            keys, step["offered"] = offered[purpose][: USUAL_TEXTS[purpose]], len(offered[purpose])
            cost, size = estimate(prompt, version.frame[rows_with(version, keys)]), len(keys)
        step |= {"cost": cost, "form": AskingForm(purpose, size=size, cap=cost.cap)}
    labelled = steps[Purpose.ALL]["done"]
    context = {
        **steps,
        **standing(dataset),
        "prompt": prompt,
        "askings": askings,
        "selection": selection,
        "is_coded": len(people.texts) > 0,
        "gold": people.gold,
        "few": FEW_TEXTS,
        "tested": prompt.kin.filter(askings__purpose=Purpose.TEST, askings__job__state=State.DONE).distinct(),
        "is_outdated": prompt.codebook_version != prompt.codebook_version.codebook.latest,
        "labels": labelled.labels if labelled and is_outside_the_bin(labelled.labels) else None,
    }
    if trial := steps[Purpose.TRIAL]["done"]:
        texts = agreement.compared(trial)
        shown = _beside(agreement.disagreements(texts) if context["is_coded"] else texts).head(TEXTS_SHOWN)
        facts = [
            {name.replace("_", " "): value for name, value in row.items() if value}
            for row in shown.drop("key").to_dicts()
        ]
        context["shown"] = list(zip(posts_by_key(trial.version, shown["key"]), facts, strict=True))
        context["is_cut"] = (texts["fault"] == Fault.CUT.value).any()
    return render(request, "prompting/detail.html", context)


@dataset_view(shows_answers=True)
def trial_posts(request: Request, dataset: Dataset, prompt_id: int) -> HttpResponseBase:
    """The texts of the last trial; `only` those "differing" or "unanswered". A test's are never shown."""
    prompt = get_object_or_404(dataset.prompts, pk=prompt_id)
    if not (trial := prompt.askings.filter(purpose=Purpose.TRIAL, job__state=State.DONE).first()):
        raise Http404
    texts, title = agreement.compared(trial), "Texts"
    if request.GET.get("only") == "differing":
        texts, title = agreement.disagreements(texts), "Disagreements"
    elif request.GET.get("only") == "unanswered":
        texts, title = texts.filter(pl.col("label").is_null()), "Unanswered texts"
    title = f"{title} in the trial of prompt {prompt.number}"
    return browse(request, trial.version, title, _beside(texts), back_url=prompt.get_absolute_url())


def _beside(texts: pl.DataFrame) -> pl.DataFrame:
    cause = pl.col("fault").replace_strict(dict(Fault.choices), default=None, return_dtype=pl.String)
    return texts.select(
        "key", "people", model_label="label", unanswered=cause, it_said=pl.col("said").replace("", None)
    )


@dataset_view()
@require_POST
def ask(request: Request, dataset: Dataset, prompt_id: int) -> HttpResponse:
    prompt, version = get_object_or_404(dataset.prompts, pk=prompt_id), dataset.current
    if (purpose := request.POST.get("purpose", "")) not in Purpose.values:
        raise Http404
    form = AskingForm(purpose, request.POST, size=None if purpose == Purpose.ALL else 0)
    with errors_as_messages(request):
        if not form.is_valid():
            raise InputError(" ".join(f"{each.label}: {each.errors[0]}" for each in form if each.errors))
        fields: dict[str, Any]
        if purpose == Purpose.ALL:
            selection = Selection(version, request.POST)
            count, fields, cost = (
                selection.count,
                {"filter": selection.record() if selection.count else {}},
                estimate_for(prompt, selection),
            )
        else:
            keys = offered_texts(prompt, version, people_of(prompt, version))[purpose][
                : form.cleaned_data["size"]
            ]
            count, fields = len(keys), {"keys": keys.to_list()}
            cost = estimate(prompt, version.frame[rows_with(version, keys)])
        if not count:
            raise InputError("There is no text to ask about.")
        if cost.texts:
            require_leave(dataset.project_id, prompt.model)
        return redirect(
            launching.launch(prompt, purpose, request.user, cap=form.cleaned_data["cap"], **fields)
        )
    return redirect(prompt)
