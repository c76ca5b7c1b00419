"""Records what a coder did. A save is a slot's whole new state, so sending it twice changes nothing."""

from collections.abc import Mapping, Sequence
from datetime import UTC, datetime
from typing import Any

from django import forms
from django.db import transaction
from django.utils import timezone

from annotation.labelling.blinding import is_blind
from annotation.labelling.models import LATE, Label, Seat, Slot, Status, about_items_of
from annotation.labelling.scheme import Scheme
from annotation.labelling.teaching import learn_if_due
from topicsite.errors import InputError

LONGEST_PAUSE_SECONDS = 300
"""A longer wait on one post is a break, and stays out of the coder's pace."""

Given = dict[str, list[str]]
"""Question id to label ids."""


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


def save(seat: Seat, sent: dict[str, Any]) -> str:
    """Call inside a transaction. Gives the reason, if the save came too late for all but the history.

    Raises InputError, having written nothing, for a save that makes no sense.
    """
    form = Save(sent)
    if not form.is_valid():
        raise InputError("; ".join(f"{name}: {errors[0]}" for name, errors in form.errors.items()))
    state = form.cleaned_data
    slot = _locked_slot(seat, state["slot"])
    history = list(Label.objects.filter(item=slot.item_id, coder=seat.coder_id).order_by("answered_at", "pk"))
    moment = min(datetime.fromtimestamp(state["made_at"], UTC), timezone.now())
    flag = {"is_flagged": state["is_flagged"], "note": state["note"]}
    is_reflagged = flag != {"is_flagged": slot.is_flagged, "note": slot.note}
    answers, number, is_flag_only = None, state["codebook_version"], False
    if state["status"] == Status.LABELLED:
        is_unchanged = slot.seat_id == seat.pk and bool(slot.answers) and state["answers"] == slot.answers
        answers = _checked(state["answers"], _scheme(seat, number), history, may_lack=is_unchanged)
        is_flag_only = is_unchanged and is_reflagged
    why_late = _why_late(seat, slot, moment, answers, history)
    if earlier := [label for label in history if label.token == state["token"]]:
        return why_late if earlier[0].status == LATE else ""

    record = {"status": LATE if why_late else state["status"], "codebook_version": number}
    values: Mapping[str, list[str] | None] = answers or {"": None}
    Label.objects.bulk_create(
        Label(
            item_id=slot.item_id,
            coder_id=seat.coder_id,
            token=state["token"],
            question=key,
            value=value,
            answered_at=moment,
            **record,
            **flag,
        )
        for key, value in values.items()
    )
    # A save that waited in an offline tab goes into the history, but does not replace a later one.
    if why_late or (slot.answered_at and moment < slot.answered_at):
        return why_late
    changes = {} if history and moment < history[-1].answered_at else dict(flag)
    if not is_flag_only:
        seconds = state["seconds"] if (state["seconds"] or 0) <= LONGEST_PAUSE_SECONDS else None
        changes |= record | {
            "answers": answers,
            "answered_at": moment,
            "seconds": slot.seconds or seconds,
            "was_blind": _stays_blind(seat, slot, answers, history) or is_blind(seat, slot, moment),
        }
    Slot.objects.filter(pk=slot.pk).update(was_shown=True, **changes)
    if seat.round.is_teaching:
        transaction.on_commit(lambda: learn_if_due(seat.round_id), robust=True)
    return ""


def is_final(slot: Slot, seat: Seat) -> bool:
    """Changing an answer after seeing the other coder's would inflate their agreement."""
    if slot.status != Status.LABELLED or not (seat.final_at and slot.answered_at):
        return False
    return slot.answered_at <= seat.final_at


def _locked_slot(seat: Seat, key: int) -> Slot:
    """The coder's slot, or one that may have been theirs before it was handed on."""
    slot = Slot.objects.select_for_update().filter(about_items_of([seat.round]), pk=key).first()
    if slot is None:
        raise InputError("That post is not in this round.")
    if slot.seat_id != seat.pk and seat.slots.filter(item=slot.item_id).exists():
        raise InputError("That is the place of another coder.")
    return slot


def _why_late(
    seat: Seat, slot: Slot, moment: datetime, answers: Given | None, history: Sequence[Label]
) -> str:
    if slot.seat_id != seat.pk:
        return "The post had been handed to another coder."
    if seat.round.closed_at and moment > seat.round.closed_at:
        return "The round had been closed."
    if seat.final_at and moment > seat.final_at and not _keeps(answers, _given_by(seat.final_at, history)):
        return "You had seen others' labels, so yours were final. Settle it in adjudication."
    return ""


def _stays_blind(seat: Seat, slot: Slot, answers: Given | None, history: Sequence[Label]) -> bool:
    """Whether it only adds to blind answers: an added question blinds its coders anew."""
    if not (slot.was_blind and seat.unblinded_at) or seat.round.blinding_lifted_at:
        return False
    blind_answers = _given_by(seat.unblinded_at, history)
    return bool(blind_answers) and _keeps(answers, blind_answers)


def _given_by(moment: datetime, history: Sequence[Label]) -> Given:
    """The answers that stood at that moment."""
    counted = [label for label in history if label.answered_at <= moment and label.status != LATE]
    last_save = [label for label in counted if label.token == counted[-1].token]
    return {label.question: label.value for label in last_save if label.value is not None}


def _keeps(answers: Given | None, earlier: Given) -> bool:
    now = answers or {}
    return all(key in now and set(now[key]) == set(value) for key, value in earlier.items())


def _scheme(seat: Seat, number: int) -> Scheme:
    codebook = seat.round.codebook
    is_latest = number == codebook.latest.number
    version = codebook.latest if is_latest else codebook.versions.filter(number=number).first()
    if version is None:
        raise InputError(f"The codebook has no version {number}.")
    return version.scheme


def _checked(answers: Any, scheme: Scheme, history: Sequence[Label], may_lack: bool) -> Given:
    """An answer that the coder gave before can stay, even if its label or question is no longer offered."""
    if not isinstance(answers, dict) or not (may_lack or all(each.id in answers for each in scheme.asked)):
        raise InputError("Each question needs one answer.")
    given_before = {option for label in history for option in label.value or ()}
    checked = {}
    for question in (each for each in scheme.questions if each.id in answers):
        given = answers[question.id]
        allowed = [each.id for each in question.options if each.is_offered or each.id in given_before]
        chosen = [option for option in allowed if isinstance(given, list) and option in given]
        if not isinstance(given, list) or len(chosen) != len(given):
            raise InputError(f"That is not a label of “{question.text}”.")
        if question.kind != "multiple" and len(chosen) != 1:
            raise InputError(f"“{question.text}” takes exactly one label.")
        checked[question.id] = chosen
    return checked
