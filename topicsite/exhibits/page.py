"""A page of exhibits. Its address with `exhibit` and `format` added gives one of them as a file."""

from collections.abc import Iterable, Iterator
from typing import Any

from django.http import Http404, HttpRequest, HttpResponseBase
from django.shortcuts import render

from topicsite.exhibits.chart import URL, Chart
from topicsite.exhibits.downloads import attachment, download
from topicsite.exhibits.table import Table

Exhibit = Chart | Table


def render_exhibits(request: HttpRequest, template: str, context: dict[str, Any]) -> HttpResponseBase:
    """Like `render`, for a context with exhibits among its values, or in lists and dicts there."""
    if "exhibit" not in request.GET:
        return render(request, template, context)
    exhibit = next(
        (each for each in _exhibits(context.values()) if each.slug == request.GET["exhibit"]), None
    )
    if exhibit is None:
        raise Http404
    table = exhibit.as_table() if isinstance(exhibit, Chart) else exhibit
    match request.GET.get("format"):
        case "html":
            return render(request, "exhibits/as_table.html", {"exhibit": table})
        case "tex":
            return attachment(f"{table.slug}.tex", table.latex())
    return download(request, exhibit.slug, exhibit.data.drop(URL, strict=False))


def _exhibits(values: Iterable[Any]) -> Iterator[Exhibit]:
    for value in values:
        if isinstance(value, Exhibit):
            yield value
        elif isinstance(value, list | tuple):
            yield from _exhibits(value)
        elif isinstance(value, dict):
            yield from _exhibits(value.values())
