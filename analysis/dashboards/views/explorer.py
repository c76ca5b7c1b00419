from django.contrib import messages
from django.http import HttpResponse, HttpResponseBase
from django.shortcuts import redirect
from django.views.decorators.http import require_POST

from analysis.runs.drafting import draft_codebook
from analysis.runs.topics import Topics
from analysis.runs.views.loading import get_finished_run
from annotation.datasets.access import dataset_view
from annotation.datasets.models import Dataset
from annotation.exhibits.page import render_exhibits
from topicsite.errors import InputError
from topicsite.projects.access import Request


@dataset_view()
def explore(request: Request, dataset: Dataset, run_id: int) -> HttpResponseBase:
    from analysis.dashboards.explorer import Timeline, topic_map

    topics = Topics(get_finished_run(dataset, run_id))
    context = {"run": topics.run, "topics": topics}
    if topics.shown:
        timeline = Timeline(topics, request.GET.get("width", ""))
        only = next((each for each in topics if str(each.number) == request.GET.get("topic")), None)
        context |= {"map": topic_map(topics), "timeline": timeline, "only": only}
        context |= {"over_time": [timeline.shares(only), timeline.volume()] if timeline.dated else []}
    return render_exhibits(request, "dashboards/explore.html", context)


@dataset_view()
@require_POST
def codebook(request: Request, dataset: Dataset, run_id: int) -> HttpResponse:
    run = get_finished_run(dataset, run_id)
    try:
        draft = draft_codebook(run, request.user)
    except InputError as error:
        messages.error(request, str(error))
        return redirect(run.organise_url)
    messages.success(
        request, "This draft has a label for each topic. Write real definitions before anyone codes."
    )
    return redirect("codebook", dataset.pk, draft.pk)
