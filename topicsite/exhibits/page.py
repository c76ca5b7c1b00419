"""A page of exhibits. Its address with `exhibit` and `format` added gives one of them as a file."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

from django.http import Http404, HttpRequest, HttpResponseBase
from django.shortcuts import render

from topicsite.exhibits.chart import URL, Chart
from topicsite.exhibits.downloads import attachment, download
from topicsite.exhibits.table import Table

Exhibit = Chart | Table


@dataclass(frozen=True)
class Basis:
    """Which state of a result some exhibits show. Titles and files name it if it `is_one_of_two`."""

    words: str
    sentence: str
    is_one_of_two: bool = True

    def mark(self, exhibits: Iterable[Any]) -> None:
        """In the caption, which goes wherever the exhibit is saved. The first mark stays."""
        for exhibit in _exhibits(exhibits):
            if exhibit.basis is None:
                exhibit.how_to_read = f"{exhibit.how_to_read} {self.sentence}".lstrip()
                exhibit.title = self.named(exhibit.title)
                exhibit.basis = self.words if self.is_one_of_two else ""

    def named(self, title: str) -> str:
        return f"{title} ({self.words})" if self.is_one_of_two else title


def render_exhibits(request: HttpRequest, template: str, context: dict[str, Any]) -> HttpResponseBase:
    """Like `render`, for a context with exhibits among its values, or in lists and dicts there.

    If a value is a `Basis`, or has one as its `basis`, the exhibits are marked with it.
    """
    bases = (each for value in context.values() for each in (value, getattr(value, "basis", None)))
    if basis := next((each for each in bases if isinstance(each, Basis)), None):
        basis.mark(context.values())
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
    return download(request, f"{exhibit.slug} {exhibit.basis or ''}", exhibit.data.drop(URL, strict=False))


def _exhibits(values: Iterable[Any]) -> Iterator[Exhibit]:
    for value in values:
        if isinstance(value, Exhibit):
            yield value
        elif isinstance(value, list | tuple):
            yield from _exhibits(value)
        elif isinstance(value, dict):
            yield from _exhibits(value.values())
