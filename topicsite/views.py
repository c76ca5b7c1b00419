from django.db import connection
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from topicsite.projects.access import public


@public
def healthz(request: HttpRequest) -> HttpResponse:
    with connection.cursor() as cursor:
        cursor.execute("SELECT 1")
    return HttpResponse("ok", content_type="text/plain")


def stale_form(request: HttpRequest, reason: str = "") -> HttpResponse:
    why = "That form had gone stale, so nothing was changed. Go back, reload the page and send it again."
    return render(request, "403.html", {"exception": why}, status=403)
