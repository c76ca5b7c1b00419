import re
import tempfile
from collections.abc import Iterable

import polars as pl
from django import template
from django.http import FileResponse, Http404, HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import render
from django.utils.http import content_disposition_header

from topicsite.errors import InputError
from topicsite.tables.apart import write_workbook
from topicsite.tables.writing import FORMATS, Frames, write

register = template.Library()


def download(request: HttpRequest, name: str, frames: Frames) -> HttpResponseBase:
    """A table as a file, in the format that the address asks for."""
    chosen = request.GET.get("format", "csv")
    if chosen not in FORMATS:
        raise Http404
    # Written whole before it is sent, so that a fault cannot pass for a short file.
    file = tempfile.TemporaryFile()  # noqa: SIM115
    try:
        if chosen == "xlsx":
            write_workbook([frames] if isinstance(frames, pl.DataFrame) else frames, file)
        else:
            write(frames, file, chosen)
    except InputError as error:
        file.close()
        return render(request, "exhibits/refused.html", {"cause": error}, status=400)
    file.seek(0)
    stem = re.sub(r"\W+", "-", name.lower()).strip("-")[:80] or "table"
    kind = FORMATS[chosen]
    return FileResponse(
        file, as_attachment=True, filename=stem + kind.extension, content_type=kind.content_type
    )


def attachment(name: str, text: str, kind: str = "text/plain") -> HttpResponse:
    """Text that is no table, as a file."""
    headers = {"Content-Disposition": content_disposition_header(True, name) or ""}
    return HttpResponse(text, content_type=f"{kind}; charset=utf-8", headers=headers)


def large_attachment(name: str, pieces: Iterable[bytes], kind: str) -> FileResponse:
    """The same for text that is made in pieces, which wait on disk."""
    file = tempfile.TemporaryFile()  # noqa: SIM115
    file.writelines(pieces)
    file.seek(0)
    return FileResponse(file, as_attachment=True, filename=name, content_type=f"{kind}; charset=utf-8")


@register.simple_tag
def table_formats() -> list[tuple[str, str]]:
    return [(name, kind.label) for name, kind in FORMATS.items()]
