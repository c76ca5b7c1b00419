import polars as pl
from django.http import Http404, HttpResponseBase
from django.shortcuts import redirect

from analysis.engine.result import UNASSIGNED
from analysis.runs.forms.topics import SummaryForm
from analysis.runs.results import CONFIDENCE_TENTH
from analysis.runs.scoring import chosen_gold
from analysis.runs.themes import Themes
from analysis.runs.topic_posts import summary_of, top_lists
from analysis.runs.topics import Topics
from analysis.runs.views.loading import get_finished_run
from annotation.datasets.access import dataset_view
from annotation.datasets.browsing import browse, category_asked
from annotation.datasets.models import Dataset
from topicsite.projects.access import Request


@dataset_view()
def posts(request: Request, dataset: Dataset, run_id: int) -> HttpResponseBase:
    """A run's posts, or those of a `theme`, `topic`, `tenth` of confidence, `gold` set or its `label`."""
    run = get_finished_run(dataset, run_id)
    topics = Topics(run)
    themes = Themes(topics)
    if theme := category_asked(request, themes):
        chosen, title = themes.posts(theme), f"Posts of the theme “{theme}”"
    elif request.GET.get("topic") == str(UNASSIGNED):
        chosen, title = topics.frame.filter(topic=UNASSIGNED), f"Unassigned posts of run {run.pk}"
    else:
        topic = category_asked(request, topics)
        chosen, title = topics.posts(topic), f"Posts of topic {topic}" if topic else f"Posts of run {run.pk}"
    if (tenth := request.GET.get("tenth", "")).isdecimal() and int(tenth) < 10:
        chosen = chosen.filter(pl.col("topic") != UNASSIGNED, int(tenth) == CONFIDENCE_TENTH)
        title += f", confidence {int(tenth) / 10} to {(int(tenth) + 1) / 10}"
    chosen = themes.columns(chosen, "format" in request.GET)
    if request.GET.get("gold") and (gold := chosen_gold(request, list(dataset.gold_sets.all()))):
        labels = gold.categories
        label = category_asked(request, labels)
        chosen = chosen.join(labels.columns(labels.posts(label)), on="key", maintain_order="left")
        title += f", labelled “{label}”" if label else ""
    return browse(request, run.version, title, chosen, back_url=run.get_absolute_url())


@dataset_view()
def topic_page(request: Request, dataset: Dataset, run_id: int, number: int) -> HttpResponseBase:
    run = get_finished_run(dataset, run_id)
    topics = Topics(run)
    if not (topic := topics.get(number)):
        raise Http404
    if topic.number != number:
        return redirect(topic)
    chosen = topics.posts(topic).sort("confidence", descending=True, maintain_order=True)
    chosen = Themes(topics).columns(chosen, "format" in request.GET)
    context = {}
    if "format" not in request.GET or "exhibit" in request.GET:
        form = SummaryForm(request.GET.dict())
        context = {
            "summary_form": form,
            "summary": summary_of(topic, **form.settings),
            "top_lists": top_lists(topic),
        }
        chosen = chosen.select("key", "confidence")
    return browse(
        request, run.version, f"Topic {topic}", chosen, "runs/topic.html", run=run, topic=topic, **context
    )
