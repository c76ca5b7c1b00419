from django.http import HttpResponseBase

from analysis.runs.topics import Topics
from analysis.runs.views.loading import get_finished_run
from annotation.datasets.access import dataset_view
from annotation.datasets.models import Dataset
from topicsite.exhibits.page import render_exhibits
from topicsite.projects.access import Request


@dataset_view()
def explore(request: Request, dataset: Dataset, run_id: int) -> HttpResponseBase:
    from analysis.dashboards.topic_map import topic_map

    topics = Topics(get_finished_run(dataset, run_id))
    context = {"run": topics.run, "topics": topics}
    if topics.shown:
        context["map"] = topic_map(topics)
    return render_exhibits(request, "dashboards/explore.html", context)
