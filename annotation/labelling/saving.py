"""Records what a coder did. A save is a slot's whole new state, so sending it twice changes nothing."""

from collections.abc import Mapping
from datetime import UTC, datetime
from typing import Any

from django import forms
from django.utils import timezone

from annotation.labelling.models import CodebookVersion, Label, Seat, Slot, Status
from annotation.labelling.scheme import Scheme
from topicsite.errors import InputError

LONGEST_PAUSE_SECONDS = 300
"""A longer wait on one post is a break, and stays out of the coder's pace."""


class Save(forms.Form):
    token = forms.SlugField(max_length=40)
    slot = forms.IntegerField(min_value=1, max_value=2**62)
    status = forms.ChoiceField(choices=Status)
    answers = forms.Field(required=False)
    is_flagged = forms.BooleanField(required=False)
    note = forms.CharField(required=False, max_length=2000)
    codebook_version = forms.IntegerField(min_value=1, max_value=2**30)
    made_at = forms.FloatField(min_value=0, max_value=2**35)
    seconds = forms.FloatField(required=False, min_value=0)


def save(seat: Seat, sent: dict[str, Any]) -> None:
    """Call inside a transaction. Raises InputError, having written nothing, for a save that cannot count."""
    form = Save(sent)
    if not form.is_valid():
        raise InputError("; ".join(f"{name}: {errors[0]}" for name, errors in form.errors.items()))
    state = form.cleaned_data
    slot = Slot.objects.select_for_update().filter(pk=state["slot"], seat=seat).first()
    if slot is None:
        raise InputError("That post has been handed to another coder.")
    if Label.objects.filter(item=slot.item_id, token=state["token"]).exists():
        return
    answered_at = min(datetime.fromtimestamp(state["made_at"], UTC), timezone.now())
    if seat.round.closed_at and answered_at > seat.round.closed_at:
        raise InputError("The round has been closed.")
    if is_final(slot, seat) and answered_at > seat.unblinded_at:  # type: ignore[operator]
        raise InputError("You have since seen others' labels, so yours are final. Settle it in adjudication.")
    answers = None
    if state["status"] == Status.LABELLED:
        answers = _checked(state["answers"], _scheme(seat, state["codebook_version"]))

    record = {name: state[name] for name in ("status", "is_flagged", "note", "codebook_version")}
    record["answered_at"] = answered_at
    values: Mapping[str, list[str] | None] = answers or {"": None}
    Label.objects.bulk_create(
        Label(
            item_id=slot.item_id,
            rater_id=seat.rater_id,
            token=state["token"],
            question=key,
            value=value,
            **record,
        )
        for key, value in values.items()
    )
    # A save that waited in an offline tab goes into the history, but does not replace a later one.
    if slot.answered_at is None or answered_at >= slot.answered_at:
        unblinded = [moment for moment in (seat.unblinded_at, seat.round.blinding_lifted_at) if moment]
        seconds = state["seconds"] if (state["seconds"] or 0) <= LONGEST_PAUSE_SECONDS else None
        Slot.objects.filter(pk=slot.pk).update(
            answers=answers,
            seconds=slot.seconds or seconds,
            was_blind=all(answered_at < moment for moment in unblinded),
            was_shown=True,
            **record,
        )


def is_final(slot: Slot, seat: Seat) -> bool:
    """Changing an answer after seeing the other coder's would inflate their agreement."""
    if slot.status == Status.OPEN or not (seat.unblinded_at and slot.answered_at):
        return False
    return slot.answered_at <= seat.unblinded_at


def _scheme(seat: Seat, number: int) -> Scheme:
    version = CodebookVersion.objects.filter(codebook=seat.round.codebook_id, number=number).first()
    if version is None:
        raise InputError(f"The codebook has no version {number}.")
    return version.scheme


def _checked(answers: Any, scheme: Scheme) -> dict[str, list[str]]:
    if not isinstance(answers, dict) or set(answers) != {question.id for question in scheme.asked}:
        raise InputError("Each question needs one answer.")
    checked = {}
    for question in scheme.asked:
        given = answers[question.id]
        chosen = [option.id for option in question.offered if isinstance(given, list) and option.id in given]
        if not isinstance(given, list) or len(chosen) != len(given):
            raise InputError(f"That is not a label of “{question.text}”.")
        if question.kind != "multiple" and len(chosen) != 1:
            raise InputError(f"“{question.text}” takes exactly one label.")
        checked[question.id] = chosen
    return checked
