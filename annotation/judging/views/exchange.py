from django.contrib import messages
from django.http import Http404, HttpResponse, HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render

from annotation.datasets.access import dataset_view
from annotation.datasets.models import Dataset
from annotation.formats.trec import qrels_text, run_text
from annotation.judging import importing
from annotation.judging.exporting import answer_frame, batch_file
from annotation.judging.forms import MappingForm
from annotation.judging.leasing import items_by_judges_needed
from annotation.judging.scoring import METHODS
from annotation.judging.views.loading import get_results, get_study
from topicsite.errors import InputError
from topicsite.exhibits.downloads import attachment, download, large_attachment
from topicsite.forms import errors_on
from topicsite.lanes import Lane
from topicsite.projects.access import Request


@dataset_view()
def exchange(request: Request, dataset: Dataset, study_id: int) -> HttpResponse:
    study = get_study(dataset, study_id)
    error = ""
    if request.method == "POST" and not study.is_intruder_test:
        try:
            if not (file := request.FILES.get("file")):
                raise InputError("Choose a file of results.")
            return redirect(study.url("study_batch", importing.receive(study, file).pk))
        except InputError as fault:
            error = str(fault)
    context = {"study": study, "error": error, "needs": items_by_judges_needed(study), "methods": METHODS}
    return render(request, "judging/exchange.html", context)


@Lane.DOWNLOADS
@dataset_view()
def export(request: Request, dataset: Dataset, study_id: int) -> HttpResponseBase:
    """The `file` that the address names."""
    results = get_results(request, dataset, study_id)
    study, name = results.study, request.GET.get("file", "")
    runs = {f"run{place}": system for place, system in enumerate(study.system_names, 1)}
    if name in ("counted", "all"):
        return download(request, f"{study} {name} answers", answer_frame(results, name == "all"))
    if study.is_intruder_test:
        raise Http404
    if name == "batch":
        needs = {str(need): need for need in range(1, study.judges_per_post + 1)}
        judges = needs.get(request.GET.get("workers", ""))
        stem = f"study{study.pk}-batch" + (f"-for-{judges}" if judges else "")
        return large_attachment(f"{stem}.csv", batch_file(study, judges), "text/csv")
    ending = ".txt" if results.method == "majority" else f"-{results.method}.txt"
    if name == "qrels":
        if not results.scores.scored_stories:
            messages.error(request, "No story is fully judged, so there are no qrels.")
            return redirect(study.url("study_exchange"))
        return attachment(f"study{study.pk}-qrels{ending}", qrels_text(results.scores.qrels))
    if name in runs:
        lists = {
            number: results.scores.closed_up(number, lists[runs[name]])
            for number, lists in results.rankings.items()
        }
        return attachment(f"study{study.pk}-{name}{ending}", run_text(lists, runs[name]))
    raise Http404


@dataset_view()
def batch_page(request: Request, dataset: Dataset, study_id: int, batch_id: int) -> HttpResponse:
    study = get_study(dataset, study_id)
    batch = get_object_or_404(study.batches, pk=batch_id)
    action = request.POST.get("action")
    if action == "take back":
        importing.take_back(batch)
        if batch.file:
            return redirect(request.path)
        messages.info(
            request, "The answers are taken back. The file is no longer stored: upload it again to import it."
        )
        action = "discard"
    if action == "discard":
        importing.discard(batch)
    if action == "discard" or batch.imported_at:
        return redirect(study.url("study_exchange"))
    file = importing.read(batch)
    form = MappingForm(file, request.POST.dict())
    context = {"study": study, "batch": batch, "form": form, "file": file}
    with errors_on(form):
        if form.is_valid():
            # Values that the page had no field for yet must be seen before they are imported.
            if action == "import" and all(name in request.POST for name in form.values.values()):
                importing.import_batch(batch, file, form.mapping, form.meanings)
                messages.success(request, f"{batch.name} is imported.")
                return redirect(study.url("study_exchange"))
            context["plan"] = importing.plan(study, file, form.mapping, form.meanings)
    return render(request, "judging/batch.html", context)
