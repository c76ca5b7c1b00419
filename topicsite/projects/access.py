"""Who may open a view. Every view states its rule by one of these decorators."""

from collections.abc import Callable
from functools import wraps
from typing import Any

from django.contrib.auth.views import redirect_to_login
from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, HttpResponse, HttpResponseBase, JsonResponse
from django.shortcuts import get_object_or_404
from django.utils.cache import add_never_cache_headers
from django_htmx.http import HttpResponseClientRefresh
from django_htmx.middleware import HtmxDetails

from topicsite.projects.models import Membership, Role, User

View = Callable[..., HttpResponseBase]


class Request(HttpRequest):
    """A request as the views behind these rules get it."""

    user: User
    membership: Membership
    htmx: HtmxDetails


def with_rule(view: View, rule: str | Role) -> View:
    view.access_rule = rule  # type: ignore[attr-defined]
    return view


def public(view: View) -> View:
    return with_rule(view, "public")


def by_link(view: View) -> View:
    """For a view that checks a secret token from its own address."""
    return with_rule(view, "link")


def signed_in(view: View) -> View:
    @wraps(view)
    def checked(request: Request, *args: Any, **kwargs: Any) -> HttpResponseBase:
        response = view(request, *args, **kwargs) if request.user.is_authenticated else _to_login(request)
        add_never_cache_headers(response)
        return response

    return with_rule(checked, "signed in")


def administrator(view: View) -> View:
    @wraps(view)
    def checked(request: Request, **kwargs: Any) -> HttpResponseBase:
        if not request.user.is_superuser:
            raise PermissionDenied("Only the site's administrator can do this.")
        return view(request, **kwargs)

    return with_rule(signed_in(checked), "administrator")


def project_view(role: Role = Role.ANALYST) -> Callable[[View], View]:
    """Turn `project_id` into the project, for members with at least that role."""

    def decorate(view: View) -> View:
        @wraps(view)
        def checked(request: Request, project_id: int, **kwargs: Any) -> HttpResponseBase:
            return view(request, admit(request, project_id, role).project, **kwargs)

        return with_rule(signed_in(checked), role)

    return decorate


def admit(request: Request, project_id: int, role: Role) -> Membership:
    """404 for outsiders, who must not learn what exists, and 403 for members with a lesser role."""
    members = Membership.objects.filter(project__deleted_at=None).select_related("project")
    request.membership = get_object_or_404(members, project_id=project_id, user=request.user)
    require(request, role)
    return request.membership


def require(request: Request, role: Role) -> None:
    if request.membership.role < role:
        raise PermissionDenied(f"This needs the {role.label.lower()} role. An owner can change your role.")


def page_context(request: HttpRequest) -> dict[str, Any]:
    membership = getattr(request, "membership", None)
    if membership is None:
        return {}
    return {
        "membership": membership,
        "project": membership.project,
        "dataset": getattr(request, "dataset", None),
    }


def _to_login(request: Request) -> HttpResponse:
    if request.htmx:
        return HttpResponseClientRefresh()
    if request.headers.get("Accept") == "application/json":
        return JsonResponse({"error": "You are signed out."}, status=401)
    return redirect_to_login(request.get_full_path())
