from contextlib import suppress

from django.http import FileResponse, HttpResponse, HttpResponseBase
from django.shortcuts import redirect, render
from django.utils.text import slugify

from analysis.report.contents import Contents
from analysis.report.forms import ContentsForm
from analysis.report.freshness import Standing, standing_of
from analysis.report.outline import parts_of
from analysis.report.writing import reports_of, start_report
from annotation.datasets.access import dataset_view
from annotation.datasets.models import Dataset
from topicsite import files
from topicsite.lanes import Lane
from topicsite.projects.access import Request


@dataset_view()
def outline(request: Request, dataset: Dataset) -> HttpResponse:
    contents, report = Contents.usual(dataset), reports_of(request.user, dataset).first()
    form = ContentsForm(contents)
    if request.method == "POST":
        form = ContentsForm(contents, request.POST) if "chosen" in request.POST else form
        if not form.errors:
            return redirect(start_report(dataset, request.user, form.choices()))
    elif report and report.choices:
        form = ContentsForm.again(contents, report.choices)
    context = {
        "parts": parts_of(form.chosen_contents() if form.is_valid() else contents),
        "form": form,
        "report": report,
        "standing": standing_of(report) if report and report.job.is_done else None,
    }
    return render(request, "report/outline.html", context)


@Lane.DOWNLOADS
@dataset_view()
def file(request: Request, dataset: Dataset) -> HttpResponseBase:
    """An outdated report must be asked for as such, so an old page or a bookmark never gives one."""
    if report := reports_of(request.user, dataset).first():
        standing = standing_of(report)
        is_outdated = standing == Standing.OUTDATED
        if standing == Standing.CURRENT or (is_outdated and "outdated" in request.GET):
            name = slugify(f"{dataset.name} report {'outdated' * is_outdated}", allow_unicode=True)
            with suppress(FileNotFoundError):
                return FileResponse(
                    files.local_path(report.file).open("rb"),
                    as_attachment=True,
                    filename=f"{name}.html",
                    content_type="text/html; charset=utf-8",
                )
            dataset.reports.filter(pk=report.pk).update(file="")
    return redirect("report", dataset.pk)
