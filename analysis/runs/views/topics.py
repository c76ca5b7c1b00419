import polars as pl
from django.http import HttpResponseBase

from analysis.engine.result import UNASSIGNED
from analysis.runs.results import CONFIDENCE_TENTH
from analysis.runs.scoring import chosen_gold
from analysis.runs.themes import Themes
from analysis.runs.topics import topics_asked
from analysis.runs.views.loading import get_finished_run
from annotation.datasets.access import dataset_view
from annotation.datasets.browsing import browse, category_asked
from annotation.datasets.models import Dataset
from topicsite.projects.access import Request


@dataset_view()
def posts(request: Request, dataset: Dataset, run_id: int) -> HttpResponseBase:
    """A run's posts, or those of a `theme`, `topic`, `tenth` of confidence, `gold` set or its `label`."""
    run = get_finished_run(dataset, run_id)
    topics = topics_asked(request, run)
    themes = Themes(topics)
    if theme := category_asked(request, themes):
        chosen, title = themes.posts(theme, with_excluded=True), f"Posts of the theme “{theme}”"
    elif request.GET.get("topic") == str(UNASSIGNED):
        chosen, title = topics.frame.filter(topic=UNASSIGNED), f"Unassigned posts of run {run.pk}"
    else:
        topic = category_asked(request, topics)
        chosen = topics.posts(topic, with_excluded=True)
        title = f"Posts of topic {topic}" if topic else f"Posts of run {run.pk}"
    if (tenth := request.GET.get("tenth", "")).isdecimal() and int(tenth) < 10:
        chosen = chosen.filter(pl.col("topic") != UNASSIGNED, int(tenth) == CONFIDENCE_TENTH)
        title += f", confidence {int(tenth) / 10} to {(int(tenth) + 1) / 10}"
    if "format" not in request.GET and request.GET.keys() & {"topic", "theme"}:
        chosen = chosen.sort("confidence", descending=True, maintain_order=True)
    chosen = themes.columns(chosen, "format" in request.GET)
    if request.GET.get("gold") and (gold := chosen_gold(request, list(dataset.gold_sets.all()))):
        labels = gold.categories
        label = category_asked(request, labels)
        chosen = chosen.join(labels.columns(labels.posts(label)), on="key", maintain_order="left")
        title += f", labelled “{label}”" if label else ""
    title, back = topics.basis.named(title), run.get_absolute_url()
    return browse(
        request, run.version, title, chosen, "runs/posts.html", run=run, topics=topics, back_url=back
    )
