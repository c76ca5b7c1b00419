"""Who may call an endpoint. Each states its rule as its `auth`, which is checked before its input is read."""

from django.core.exceptions import PermissionDenied
from django.http import Http404, HttpRequest
from django.shortcuts import get_object_or_404
from django.utils import timezone
from ninja.security import HttpBearer

from analysis.api.models import Token
from annotation.datasets.access import round_that_hides
from annotation.datasets.models import Dataset
from topicsite.projects import access
from topicsite.projects.models import Role


class Request(access.Request):
    """It has a `dataset` if its address names one."""

    auth: Token
    dataset: Dataset


class PersonalToken(HttpBearer):
    """The rule of `project_view` or `dataset_view`, for the token's person as they stand now."""

    def __init__(self, role: Role = Role.ANALYST, *, blind_safe: bool = False, shows_answers: bool = False):
        super().__init__()
        self.role, self.blind_safe, self.shows_answers = role, blind_safe, shows_answers

    def authenticate(self, request: Request, secret: str) -> Token | None:  # type: ignore[override]
        if not (token := Token.objects.with_secret(secret.strip())):
            return None
        if token.last_used_on != (today := timezone.localdate()):
            Token.objects.filter(pk=token.pk).update(last_used_on=today)
        request.user = token.membership.user
        try:
            project = access.admit(request, token.membership.project_id, self.role).project
        except Http404:
            raise Http404("The token's project is in the bin.") from None
        if request.resolver_match and "dataset_id" in (keys := request.resolver_match.kwargs):
            request.dataset = get_object_or_404(project.datasets.ready(), pk=keys["dataset_id"])
            if not self.blind_safe:
                refuse_if_blind(request, self.shows_answers)
        return token


def refuse_if_blind(request: Request, shows_answers: bool) -> None:
    if round_ := round_that_hides(request.user, request.dataset, shows_answers):
        raise PermissionDenied(
            f"You have posts left in the round “{round_}”. Labels and topics are hidden until you finish."
        )


def nobody(request: HttpRequest) -> None:
    """The rule of an endpoint that states none."""


ANALYST = PersonalToken()
BLIND_SAFE = PersonalToken(blind_safe=True)
SHOWS_ANSWERS = PersonalToken(shows_answers=True)
