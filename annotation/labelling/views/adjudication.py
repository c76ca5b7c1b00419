"""The queue of disagreements. It shows what was answered, never by whom."""

from dataclasses import replace
from typing import Any

from django.core.paginator import Paginator
from django.http import HttpResponse
from django.shortcuts import redirect, render

from annotation.datasets.access import dataset_view
from annotation.datasets.models import Dataset
from annotation.labelling.cards import as_shown
from annotation.labelling.codebooks import KEYS
from annotation.labelling.models import Item
from annotation.labelling.scope import Scope
from topicsite.projects.access import Request
from topicsite.projects.models import User

DECISIONS_A_PAGE = 10


@dataset_view(shows_answers=True)
def queue(request: Request, dataset: Dataset, kind: str, key: int) -> HttpResponse:
    scope = Scope.of(dataset, kind, key, request.GET)
    answers, question = scope.answers, scope.question
    disputed = answers.disputed
    item = _among(disputed, request.POST.get("item") or request.GET.get("item"))
    problem = ""
    if "withdraw" in request.POST:
        withdrawn = _among(list(answers.decisions), request.POST["withdraw"])
        if withdrawn is not None:
            answers.decide({withdrawn: None}, request.user)
        return redirect(scope.url("adjudicate", item=request.POST["withdraw"]))
    if request.method == "POST":
        chosen = tuple(option.id for option in question.options if option.id in request.POST.getlist("label"))
        if item is None:
            problem = "That decision was not saved, since the post's coders no longer differ."
        elif question.kind != "multiple" and len(chosen) != 1:
            problem = "That decision was not saved. Choose one label."
        else:
            later = [each for each in answers.undecided if each > item]
            answers.decide({item: chosen}, request.user)
            return redirect(scope.url("adjudicate", last=item, **({"item": later[0]} if later else {})))
    if item is None and answers.undecided:
        item = answers.undecided[0]
    context = {
        "scope": scope,
        "problem": problem,
        "total": len(disputed),
        "decided": len(disputed) - len(answers.undecided),
        "last": _among(list(answers.verdicts), request.GET.get("last")),
        "first_url": scope.url("adjudicate", item=disputed[0]) if disputed else "",
        "freeze_url": scope.url("freeze"),
        **_decisions(scope, request.GET.get("page")),
        **({} if item is None else _disagreement(scope, item)),
    }
    return render(request, "labelling/adjudicate.html", context)


def _among(items: list[int], written: str | None) -> int | None:
    return next((item for item in items if str(item) == written), None)


def _disagreement(scope: Scope, item_id: int) -> dict[str, Any]:
    answers, question = scope.answers, scope.question
    item = Item.objects.select_related("post", "round__version").get(pk=item_id)
    disputed, tally = answers.disputed, answers.complete[item_id]
    place, verdict = disputed.index(item_id), answers.verdicts.get(item_id)
    votes = {
        option.id: sum(n for value, n in tally.items() if option.id in value) for option in question.options
    }
    options = [option for option in question.options if option.is_offered or votes[option.id]]
    if not all(option.key for option in question.offered):
        # Too many labels for keys: the coders' choices come first, and get them.
        ranked = sorted(options, key=lambda option: -votes[option.id])
        options = [
            replace(option, key=KEYS[i : i + 1] if votes[option.id] else "")
            for i, option in enumerate(ranked)
        ]
    return {
        "item": item,
        "post": as_shown(item.round, [item.post])[0],
        "place": place + 1,
        "options": [(option, votes[option.id], option.id in (verdict or ())) for option in options],
        "verdict": "" if verdict is None else question.named(verdict),
        "notes": sorted({slot.note for each, slot in answers.pool.done if each == item_id and slot.note}),
        "previous_url": scope.url("adjudicate", item=disputed[place - 1]),
        "next_url": scope.url("adjudicate", item=disputed[(place + 1) % len(disputed)]),
    }


def _decisions(scope: Scope, page_number: str | None) -> dict[str, Any]:
    answers = scope.answers
    page = Paginator(list(answers.decisions.items())[::-1], DECISIONS_A_PAGE).get_page(page_number)
    texts = dict(Item.objects.filter(pk__in=[item for item, _ in page]).values_list("pk", "post__text"))
    people = User.objects.in_bulk({decision.decided_by for _, decision in page})
    rows = [
        {
            "item": item,
            "text": texts[item],
            "label": scope.question.named(decision.value),
            "decision": decision,
            "by": people.get(decision.decided_by),
            "url": scope.url("adjudicate", item=item) if item in answers.disputed else "",
        }
        for item, decision in page
    ]
    return {"page": page, "decisions": rows}
