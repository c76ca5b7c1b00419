"""The labelling page, and the one call by which it saves answers and fetches posts."""

import time
from dataclasses import asdict
from typing import Any

import orjson
from django import forms
from django.db import transaction
from django.http import HttpResponse, JsonResponse
from django.shortcuts import get_object_or_404, render
from django.views.decorators.csrf import ensure_csrf_cookie
from django.views.decorators.http import require_POST

from annotation.datasets.access import dataset_view
from annotation.datasets.models import Dataset
from annotation.labelling import cards
from annotation.labelling.models import Seat
from annotation.labelling.progress import standings
from annotation.labelling.saving import save
from topicsite.errors import InputError
from topicsite.lanes import Lane
from topicsite.projects.access import Request
from topicsite.projects.models import Role

MOST_SAVES = 200


class Exchange(forms.Form):
    seat = forms.IntegerField()
    saves = forms.Field(required=False)
    holding = forms.Field(required=False)
    fetch = forms.ChoiceField(
        choices=[(name, name) for name in ("upcoming", "earlier", "skipped")], required=False
    )
    count = forms.IntegerField(min_value=1, max_value=200, required=False)
    before = forms.IntegerField(min_value=1, max_value=2**62, required=False)
    standing = forms.BooleanField(required=False)
    codebook_version = forms.IntegerField(min_value=1, max_value=2**30, required=False)

    def clean_saves(self) -> list[dict[str, Any]]:
        return self._list_of(dict, "saves")[:MOST_SAVES]

    def clean_holding(self) -> list[int]:
        return [slot for slot in self._list_of(int, "holding")[:1000] if 0 < slot < 2**62]

    def _list_of(self, kind: type, name: str) -> list[Any]:
        values = self.cleaned_data[name] or []
        if not isinstance(values, list) or not all(isinstance(value, kind) for value in values):
            raise forms.ValidationError(f"Not a list of {kind.__name__}.")
        return values


@dataset_view(Role.CODER, blind_safe=True)
@ensure_csrf_cookie
def page(request: Request, dataset: Dataset, round_id: int) -> HttpResponse:
    seat = _own_seat(request, dataset, round_id)
    version = seat.round.codebook.latest
    questions = [
        {
            "id": each.id,
            "text": each.text,
            "kind": each.kind,
            "options": [asdict(one) for one in each.offered],
        }
        for each in version.scheme.asked
    ]
    setup = {"seat": seat.pk, "codebookVersion": version.number, "questions": questions, "now": time.time()}
    return render(request, "labelling/label.html", {"round": seat.round, "version": version, "setup": setup})


@Lane.SAVES
@dataset_view(Role.CODER, blind_safe=True)
@require_POST
def exchange(request: Request, dataset: Dataset, round_id: int) -> HttpResponse:
    seat = _own_seat(request, dataset, round_id)
    try:
        sent = orjson.loads(request.body)
    except orjson.JSONDecodeError:
        sent = None
    form = Exchange(sent if isinstance(sent, dict) else {})
    if not form.is_valid():
        return JsonResponse({"error": form.errors}, status=400)
    asked = form.cleaned_data
    if asked["seat"] != seat.pk:
        return JsonResponse({"error": "Someone else has signed in in this browser."}, status=401)

    saved, refused, slots = [], [], []
    count, codebook = asked["count"] or 1, seat.round.codebook
    is_closed = bool(seat.round.closed_at or seat.left_at)
    with transaction.atomic():
        for each in asked["saves"]:
            try:
                if why_late := save(seat, each):
                    refused.append({"token": each["token"], "cause": why_late, "isInHistory": True})
                else:
                    saved.append(each["token"])
            except InputError as error:
                refused.append({"token": each.get("token"), "cause": str(error), "isInHistory": False})
        if asked["fetch"] == "upcoming" and not is_closed:
            version = codebook.latest
            if (asked["codebook_version"] or version.number) < version.number:
                version = codebook.versions.get(number=asked["codebook_version"])
            slots = cards.upcoming(seat, count, asked["holding"], version)
    if asked["fetch"] == "earlier":
        slots = cards.earlier(seat, count, asked["before"])
    elif asked["fetch"] == "skipped":
        slots = cards.skipped(seat, count)
    reply = {
        "saved": saved,
        "refused": refused,
        "cards": cards.cards(seat, slots),
        "codebookVersion": codebook.latest.number,
        "isClosed": is_closed,
        "assigned": seat.slot_count,
    }
    if asked["standing"]:
        (own,) = standings(Seat.objects.filter(pk=seat.pk))
        reply["standing"] = {
            "open": own.remaining,
            "labelled": own.done - own.skipped,
            "skipped": own.skipped,
        }
    return JsonResponse(reply)


def _own_seat(request: Request, dataset: Dataset, round_id: int) -> Seat:
    return get_object_or_404(
        Seat.objects.select_related("coder", "round__codebook", "round__version").defer(
            "round__design", "round__version__profile"
        ),
        coder__user=request.user,
        round=round_id,
        round__dataset=dataset,
        round__is_drawn=True,
        round__deleted_at=None,
    )
