"""The rule for every view of one dataset."""

from collections.abc import Callable
from functools import wraps
from typing import Any

from django.db.models import Model
from django.http import HttpResponseBase
from django.shortcuts import get_object_or_404, render

from annotation.datasets.blinding import blinding
from annotation.datasets.models import Dataset
from annotation.datasets.preparing import or_waiting
from topicsite.lanes import Lane
from topicsite.projects.access import Request, View, admit, signed_in, with_rule
from topicsite.projects.models import Role, User


def dataset_view(
    role: Role = Role.ANALYST, *, blind_safe: bool = False, shows_answers: bool = False
) -> Callable[[View], View]:
    """Turn `dataset_id` into the dataset, for members with at least that role.

    Someone with posts left to label is turned away, unless the view is `blind_safe`: it shows nobody
    else's label, no imported label and no model's topic. A view that `shows_answers` of coders makes
    the reader's own final.
    """

    def decorate(view: View) -> View:
        @wraps(view)
        def checked(request: Request, dataset_id: int, **kwargs: Any) -> HttpResponseBase:
            dataset = get_object_or_404(Dataset.objects.ready(), pk=dataset_id)
            dataset.project = admit(request, dataset.project_id, role).project
            request.dataset = dataset  # type: ignore[attr-defined]

            def answer() -> HttpResponseBase:
                refusal = None if blind_safe else refuse_if_blind(request, dataset, shows_answers)
                return refusal or view(request, dataset, **kwargs)

            return or_waiting(request, answer) if _can_wait(request) else answer()

        checked.is_blind_safe = blind_safe  # type: ignore[attr-defined]
        return with_rule(signed_in(checked), role)

    return decorate


def _can_wait(request: Request) -> bool:
    """Whether it asks for a whole page, and comes from someone who may follow a job."""
    lane = getattr(request.resolver_match and request.resolver_match.func, "lane", Lane.PAGES)
    is_page = request.method == "GET" and lane is Lane.PAGES and not request.htmx
    return is_page and not request.GET.keys() & {"format", "exhibit"} and request.membership.can_analyse


def refuse_if_blind(
    request: Request, dataset: Dataset, shows_answers: bool = False
) -> HttpResponseBase | None:
    if round_ := round_that_hides(request.user, dataset, shows_answers):
        return render(request, "labelling/blind.html", {"round": round_}, status=403)
    return None


def round_that_hides(user: User, dataset: Dataset, shows_answers: bool) -> Model | None:
    """The round that keeps labels and topics from the user. With none, their look at them is recorded."""
    if not (round_ := blinding.blinding_round(user, dataset)):
        blinding.record_look(user, dataset, at_answers=shows_answers)
    return round_
