from django.http import HttpResponse
from django.shortcuts import render
from django.utils.text import slugify

from analysis.report.contents import Contents
from analysis.report.forms import ContentsForm
from analysis.report.outline import parts_of
from annotation.datasets.access import dataset_view
from annotation.datasets.models import Dataset
from topicsite.exhibits.downloads import attachment
from topicsite.lanes import Lane
from topicsite.projects.access import Request


@dataset_view()
def outline(request: Request, dataset: Dataset) -> HttpResponse:
    contents = Contents.usual(dataset)
    return _outline(request, contents, ContentsForm(contents))


@Lane.DOWNLOADS
@dataset_view()
def file(request: Request, dataset: Dataset) -> HttpResponse:
    from analysis.report.document import document

    contents = Contents.usual(dataset)
    if "chosen" in request.GET:
        form = ContentsForm(contents, request.GET)
        if not form.is_valid():
            return _outline(request, contents, form)
        contents = form.chosen_contents()
    name = slugify(f"{dataset.name} report", allow_unicode=True)
    return attachment(f"{name}.html", document(contents), "text/html")


def _outline(request: Request, contents: Contents, form: ContentsForm) -> HttpResponse:
    return render(request, "report/outline.html", {"parts": parts_of(contents), "form": form})
