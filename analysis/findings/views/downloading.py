from django.http import Http404, HttpResponseBase, StreamingHttpResponse
from django.utils.http import content_disposition_header
from django.utils.text import slugify

from analysis.findings import exporting
from analysis.findings.sources import Source
from analysis.findings.views.loading import about_a_source
from annotation.datasets.blinding import blinding
from annotation.datasets.selection import Selection
from topicsite.lanes import Lane
from topicsite.projects.access import Request


@Lane.DOWNLOADS
@about_a_source
def archive(request: Request, source: Source) -> HttpResponseBase:
    dataset, selection = source.row.dataset, Selection(source.row.version, request.GET)
    if (format := request.GET.get("format", "csv")) not in exporting.OFFERED:
        raise Http404
    if not selection.form.is_valid():
        raise Http404
    blinding.record_look(request.user, dataset, at_answers=dataset.gold_sets.exists())
    name = slugify(f"{dataset.name} posts and topics", allow_unicode=True)
    headers = {"Content-Disposition": content_disposition_header(True, f"{name}.zip") or ""}
    return StreamingHttpResponse(
        exporting.archive(source, selection, format), "application/zip", headers=headers
    )
