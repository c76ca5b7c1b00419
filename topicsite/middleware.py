from collections.abc import Callable

from django.http import HttpRequest, HttpResponse, HttpResponseBadRequest
from django.shortcuts import render
from django.utils.deprecation import MiddlewareMixin

from topicsite import disk

Handler = Callable[[HttpRequest], HttpResponse]

# Plotly lays its charts out with inline styles, and saves them through blobs.
POLICY = (
    "default-src 'self'; style-src 'self' 'unsafe-inline'; img-src 'self' data: blob:; "
    "object-src 'none'; base-uri 'none'; form-action 'self'; frame-ancestors 'none'"
)


def content_security_policy(get_response: Handler) -> Handler:
    def add_policy(request: HttpRequest) -> HttpResponse:
        response = get_response(request)
        response.headers.setdefault("Content-Security-Policy", POLICY)
        return response

    return add_policy


class FullDisk(MiddlewareMixin):
    def process_exception(self, request: HttpRequest, error: Exception) -> HttpResponse | None:
        if disk.is_full_disk(error):
            return render(request, "507.html", {"cause": disk.IS_FULL}, status=507)
        return None


def refuse_nul_bytes(get_response: Handler) -> Handler:
    """PostgreSQL cannot compare with a NUL, so an address that holds one never reaches a query."""

    def check(request: HttpRequest) -> HttpResponse:
        if "%00" in request.get_full_path():
            return HttpResponseBadRequest("The address holds a NUL character.")
        return get_response(request)

    return check
