import polars as pl
from django.http import Http404, HttpResponseBase
from django.shortcuts import redirect

from analysis.engine.result import UNASSIGNED
from analysis.runs.forms.topics import SummaryForm
from analysis.runs.results import CONFIDENCE_TENTH
from analysis.runs.scoring import chosen_gold, with_labels
from analysis.runs.topic_posts import summary_of, top_lists
from analysis.runs.topics import MergedTopic, Topics
from analysis.runs.views.loading import get_finished_run
from annotation.datasets.access import dataset_view
from annotation.datasets.browsing import browse
from annotation.datasets.models import Dataset
from topicsite.projects.access import Request


@dataset_view()
def posts(request: Request, dataset: Dataset, run_id: int) -> HttpResponseBase:
    """A run's posts, or those of a `topic`, a `tenth` of confidence, a `gold` set or its `label`."""
    run = get_finished_run(dataset, run_id)
    topics = Topics(run)
    chosen, title = topics.assignments(), f"Posts of run {run.pk}"
    if asked := request.GET.get("topic"):
        topic = None if asked == str(UNASSIGNED) else _topic(topics, asked)
        chosen = chosen.filter(pl.col("topic") == (topic.number if topic else UNASSIGNED))
        title = f"Posts of topic {topic}" if topic else f"Unassigned posts of run {run.pk}"
    if (tenth := request.GET.get("tenth", "")).isdecimal() and int(tenth) < 10:
        chosen = chosen.filter(pl.col("topic") != UNASSIGNED, int(tenth) == CONFIDENCE_TENTH)
        title += f", confidence {int(tenth) / 10} to {(int(tenth) + 1) / 10}"
    chosen = _presented(request, topics, chosen)
    if request.GET.get("gold") and (gold := chosen_gold(request, list(dataset.gold_sets.all()))):
        chosen = with_labels(chosen, gold)
        if place := request.GET.get("label"):
            if not place.isdecimal() or int(place) >= len(gold.classes):
                raise Http404
            chosen = chosen.filter(pl.col("label") == int(place))
            title += f", labelled “{gold.labels[int(place)]}”"
        named = pl.lit(pl.Series(gold.labels)).gather(pl.col("label")).alias(f"gold_{gold.number}")
        chosen = chosen.with_columns(named).drop("label")
    return browse(request, run.version, title, chosen, back_url=run.get_absolute_url())


@dataset_view()
def topic_page(request: Request, dataset: Dataset, run_id: int, number: int) -> HttpResponseBase:
    run = get_finished_run(dataset, run_id)
    topics = Topics(run)
    topic = _topic(topics, str(number))
    if topic.number != number:
        return redirect(topic)
    chosen = topics.assignments().filter(pl.col("topic") == number)
    chosen = _presented(request, topics, chosen.sort("confidence", descending=True, maintain_order=True))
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


def _topic(topics: Topics, asked: str) -> MergedTopic:
    if not asked.isdecimal() or not (topic := topics.get(int(asked))):
        raise Http404
    return topic


def _presented(request: Request, topics: Topics, posts: pl.DataFrame) -> pl.DataFrame:
    """A download has each topic's name and colour too."""
    posts = posts.with_columns(pl.col("confidence").cast(pl.Float64).round(4))
    return topics.named(posts) if "format" in request.GET else posts
