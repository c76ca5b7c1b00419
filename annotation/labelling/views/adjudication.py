"""The queue of disagreements. It shows what was answered, never by whom."""

from dataclasses import replace

from django.contrib import messages
from django.http import Http404, HttpResponse
from django.shortcuts import redirect, render

from annotation.datasets.access import dataset_view
from annotation.datasets.models import Dataset
from annotation.labelling.cards import as_shown
from annotation.labelling.codebooks import KEYS
from annotation.labelling.models import Item, Verdict
from annotation.labelling.scope import Scope
from topicsite.projects.access import Request


@dataset_view()
def queue(request: Request, dataset: Dataset, kind: str, key: int) -> HttpResponse:
    scope = Scope.of(dataset, kind, key, request.GET)
    answers, question = scope.answers, scope.question
    disputed = answers.disputed
    asked_for = request.POST.get("item") or request.GET.get("item")
    item_id = {str(item): item for item in disputed}.get(asked_for or "")
    if request.method == "POST":
        if item_id is None:
            raise Http404
        return _decide(request, scope, item_id)
    if item_id is None and answers.undecided:
        item_id = answers.undecided[0]
    context: dict[str, object] = {
        "scope": scope,
        "total": len(disputed),
        "decided": len(disputed) - len(answers.undecided),
        "first_url": scope.url("adjudicate", item=disputed[0]) if disputed else "",
        "freeze_url": scope.url("freeze"),
    }
    if item_id is not None:
        item = Item.objects.select_related("post", "round__version").get(pk=item_id)
        place, tally, verdict = (
            disputed.index(item_id),
            answers.complete[item_id],
            answers.verdicts.get(item_id),
        )
        votes = {
            option.id: sum(n for value, n in tally.items() if option.id in value)
            for option in question.options
        }
        options = [option for option in question.options if option.is_offered or votes[option.id]]
        if not all(option.key for option in question.offered):
            # Too many labels for keys: the coders' choices come first, and get them.
            ranked = sorted(options, key=lambda option: -votes[option.id])
            options = [
                replace(option, key=KEYS[i : i + 1] if votes[option.id] else "")
                for i, option in enumerate(ranked)
            ]
        context |= {
            "item": item,
            "post": as_shown(item.round, [item.post])[0],
            "place": place + 1,
            "options": [(option, votes[option.id], option.id in (verdict or ())) for option in options],
            "is_decided": verdict is not None,
            "notes": sorted(item.slots.exclude(note="").values_list("note", flat=True)),
            "previous_url": scope.url("adjudicate", item=disputed[place - 1]),
            "next_url": scope.url("adjudicate", item=disputed[(place + 1) % len(disputed)]),
        }
    return render(request, "labelling/adjudicate.html", context)


def _decide(request: Request, scope: Scope, item_id: int) -> HttpResponse:
    question = scope.question
    chosen = [option.id for option in question.options if option.id in request.POST.getlist("label")]
    value = None if "withdraw" in request.POST else chosen
    if value is not None and question.kind != "multiple" and len(value) != 1:
        messages.error(request, "Choose one label.")
        return redirect(scope.url("adjudicate", item=item_id))
    later = [item for item in scope.answers.undecided if item > item_id]
    Verdict.objects.create(
        item_id=item_id,
        question=question.id,
        value=value,
        codebook_version=scope.codebook.latest.number,
        decided_by=request.user,
    )
    following = [item_id] if value is None else later
    return redirect(scope.url("adjudicate", item=following[0]) if following else scope.url("adjudicate"))
