"""Naming, merging and hiding topics. It is one form, so no button loses the names that were typed."""

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse

from analysis.runs.drafting import draft_codebook
from analysis.runs.models import Run
from analysis.runs.topics import Topics, merge, rename, unmerge
from analysis.runs.views.loading import get_finished_run
from annotation.datasets.access import dataset_view
from annotation.datasets.models import Dataset
from topicsite.forms import errors_as_messages
from topicsite.projects.access import Request


@dataset_view()
def organise(request: Request, dataset: Dataset, run_id: int) -> HttpResponse:
    run = get_finished_run(dataset, run_id)
    if request.method != "POST":
        return render(request, "runs/organise.html", {"run": run, "topics": Topics(run)})
    _save_names(request, run)
    with errors_as_messages(request):
        return redirect(_act(request, run))
    return redirect(run.organise_url)


def _save_names(request: Request, run: Run) -> None:
    """Only those that this user changed, so that a teammate's newer names stay."""
    for number in range(run.topic_count):
        name = request.POST.get(f"name_{number}")
        if name is not None and name != request.POST.get(f"was_{number}"):
            with errors_as_messages(request):
                rename(run, number, name)


def _act(request: Request, run: Run) -> str:
    """Do what the pressed button says, and give the address to go to."""
    numbers = {str(number): number for number in range(run.topic_count)}
    form, url = request.POST, run.organise_url
    if "codebook" in form:
        draft = draft_codebook(run, request.user)
        messages.success(request, "This draft has a label for each topic. Define them before anyone codes.")
        return reverse("codebook", args=[run.dataset_id, draft.pk])
    if "merge" in form:
        head = merge(run, [numbers[each] for each in form.getlist("topic") if each in numbers])
        messages.success(request, f"Merged into topic {head}. Each part can be taken out again.")
    elif form.get("unmerge") in numbers:
        unmerge(run, numbers[str(form["unmerge"])])
        url += f"#topic-{form['unmerge']}"
    elif (toggled := form.get("hide") or form.get("show", "")) in numbers:
        run.topics.filter(number=numbers[toggled]).update(is_hidden="hide" in form)
        url += f"#topic-{toggled}"
    return run.topic_url(numbers[back]) if (back := form.get("back", "")) in numbers else url
