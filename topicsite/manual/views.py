"""Open to all, since judges and invited people have no account. The manual holds nothing of any project."""

from typing import Any

from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import render

from topicsite.manual import pages
from topicsite.manual.search import LONGEST_QUERY, search
from topicsite.projects.access import public


@public
def front(request: HttpRequest) -> HttpResponse:
    if query := request.GET.get("q", "").strip()[:LONGEST_QUERY]:
        return _in_manual(request, "manual/search.html", query=query, hits=search(query))
    return _in_manual(request, "manual/page.html", page=pages.front_page())


@public
def page(request: HttpRequest, name: str) -> HttpResponse:
    if name not in pages.contents():
        raise Http404
    order = list(pages.contents().items())
    place = list(pages.contents()).index(name)
    return _in_manual(
        request,
        "manual/page.html",
        page=pages.page(name),
        previous=order[place - 1] if place else None,
        following=order[place + 1] if place + 1 < len(order) else None,
    )


@public
def picture(request: HttpRequest, name: str) -> HttpResponse:
    path = next((path for path in pages.DOCS.glob("*.png") if path.stem == name), None)
    if path is None:
        raise Http404
    return HttpResponse(path.read_bytes(), content_type="image/png")


def _in_manual(request: HttpRequest, template: str, **context: Any) -> HttpResponse:
    return render(request, template, {"contents": pages.contents().items(), **context})
