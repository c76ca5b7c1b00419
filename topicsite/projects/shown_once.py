"""A new secret is stored nowhere, so the browser carries it from the form to the page that shows it."""

from django.conf import settings
from django.http import HttpResponse, HttpResponseRedirect

from topicsite.projects.access import Request

COOKIE = "topicsite_once"
SECONDS = 60


def redirect_with(request: Request, secret: str) -> HttpResponse:
    """Back to the page that the form was sent to."""
    response = HttpResponseRedirect(request.path)
    response.set_signed_cookie(
        COOKIE,
        secret,
        salt=_salt(request),
        max_age=SECONDS,
        path=request.path,
        secure=settings.USES_TLS,
        httponly=True,
        samesite="Strict",
    )
    return response


def secret_of(request: Request) -> str | None:
    return request.get_signed_cookie(COOKIE, None, _salt(request), SECONDS)


def forgetting(request: Request, page: HttpResponse) -> HttpResponse:
    if secret_of(request):
        page.delete_cookie(COOKIE, request.path)
    return page


def _salt(request: Request) -> str:
    return f"for user {request.user.pk} at {request.path}"
