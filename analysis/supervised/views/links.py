"""The text of linked pages."""

from django.conf import settings
from django.contrib import messages
from django.http import HttpResponse, HttpResponseBase
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from analysis.supervised.forms.using import PagesForm
from analysis.supervised.links import pages
from annotation.datasets.access import dataset_view
from annotation.datasets.models import Dataset
from annotation.datasets.uploading import local_copy
from topicsite.exhibits.downloads import download
from topicsite.forms import errors_as_messages, errors_on
from topicsite.projects.access import Request


@dataset_view()
def linked_pages(request: Request, dataset: Dataset) -> HttpResponseBase:
    if "format" in request.GET:
        return download(request, f"{dataset.name} links", pages.ranked_links(dataset.current)["url", "posts"])
    form = PagesForm(request.POST, request.FILES) if request.method == "POST" else PagesForm()
    if form.is_valid():
        with errors_on(form, "file"):
            with local_copy(form.cleaned_data["file"]) as path:
                added = pages.import_pages(dataset, path)
            messages.success(request, f"Stored the text of {added.page_count:,} pages.")
            return redirect("linked_pages", dataset.pk)
    context = {
        "form": form,
        "batches": dataset.linked_pages.select_related("job"),
        "may_fetch": settings.FETCH_LINKS,
        "links_a_fetch": pages.LINKS_A_FETCH,
        **pages.coverage(dataset),
    }
    return render(request, "supervised/links.html", context)


@dataset_view()
@require_POST
def fetch(request: Request, dataset: Dataset) -> HttpResponse:
    with errors_as_messages(request):
        pages.start_fetch(dataset, request.user)
    return redirect("linked_pages", dataset.pk)
