from django.contrib import messages
from django.db import transaction
from django.db.models import Max
from django.http import Http404, HttpResponse, HttpResponseBase
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from analysis.findings.answers import Answer, Pinned
from analysis.findings.kinds import KINDS
from analysis.findings.models import Pin
from analysis.findings.question import Question
from analysis.findings.sources import Source
from analysis.findings.views.loading import about_a_source
from annotation.datasets.access import dataset_view
from annotation.datasets.models import Dataset
from topicsite.errors import InputError
from topicsite.forms import errors_as_messages
from topicsite.projects.access import Request

MOST_PINS = 40


def pin_of(found: Answer) -> Pin | None:
    question = found.counted.question
    pins = Pin.shown.filter(kind=found.kind, **_about(question.source))
    return next(
        (each for each in pins if (each.filter, each.options) == (question.selection.filter, found.options)),
        None,
    )


@about_a_source
@require_POST
def pin(request: Request, source: Source) -> HttpResponseBase:
    """The address holds the question as its page answered it."""
    if (kind := request.POST.get("kind", "")) not in KINDS:
        raise Http404
    question, dataset = Question(source, request.GET.dict()), source.row.dataset
    options = KINDS[kind].of(question.given, source)
    new = Pin(dataset=dataset, kind=kind, filter=question.selection.filter, options=options, **_about(source))
    pinned = Pinned.of(new)
    with errors_as_messages(request), transaction.atomic():
        if not (pinned.answer and pinned.answer.finding):
            raise InputError(f"It was not pinned. {pinned.fault}")
        Dataset.objects.select_for_update().get(pk=dataset.pk)
        if not pin_of(pinned.answer):
            if dataset.pins.count() >= MOST_PINS:
                raise InputError(f"A report can have {MOST_PINS} findings. Unpin one first.")
            new.options, new.digest = pinned.answer.options, pinned.answer.finding.digest
            new.place = dataset.pins.aggregate(last=Max("place", default=0))["last"] + 1
            new.save()
    return redirect(f"{question.url(KINDS[kind].page)}#finding-{kind}")


@dataset_view()
def pinned(request: Request, dataset: Dataset) -> HttpResponse:
    pins = list(dataset.pins.all())
    if request.method == "POST":
        action = next((name for name in ("unpin", "raise", "accept") if name in request.POST), "")
        if chosen := next((each for each in pins if str(each.pk) == request.POST.get(action)), None):
            _change(chosen, action, pins)
            if action == "unpin":
                messages.success(request, "The finding is unpinned.")
        return redirect(request.path)
    context = {
        "pinned": list(map(Pinned.of, pins)),
        "binned": Pin.objects.filter(dataset=dataset).count() - len(pins),
    }
    return render(request, "findings/pinned.html", context)


def _change(chosen: Pin, action: str, pins: list[Pin]) -> None:
    if action == "unpin":
        chosen.delete()
    elif action == "accept":
        if (found := Pinned.of(chosen).answer) and found.finding:
            Pin.objects.filter(pk=chosen.pk).update(digest=found.finding.digest)
    elif place := pins.index(chosen):
        above = pins[place - 1]
        above.place, chosen.place = chosen.place, above.place
        Pin.objects.bulk_update([above, chosen], ["place"])


def _about(source: Source) -> dict[str, object]:
    field = "run" if source.run else "gold" if source.gold else "model_labels"
    return {field: source.row, "is_of_themes": source.is_themes}
