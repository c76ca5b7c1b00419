from typing import Any

from django.core.paginator import Paginator
from django.http import HttpResponseBase

from analysis.figures.timeline import MOST_LINES, MOST_PANELS, USUAL_LINES
from analysis.runs.forms.timeline import TimelineForm
from analysis.runs.outline import Outline
from analysis.runs.timeline import Timeline
from analysis.runs.topics import topics_asked
from analysis.runs.views.loading import get_finished_run
from annotation.datasets.access import dataset_view
from annotation.datasets.models import Dataset
from topicsite.exhibits.downloads import download
from topicsite.exhibits.page import render_exhibits
from topicsite.projects.access import Request


@dataset_view()
def timeline_page(request: Request, dataset: Dataset, run_id: int) -> HttpResponseBase:
    """Each `topic` or `theme` that the address names, or all. At `level=topic` a theme names its topics."""
    topics, asked = topics_asked(request, get_finished_run(dataset, run_id)), request.GET
    outline, form = Outline(topics), TimelineForm(asked)
    ticked: list[Any] = [each for each in outline.themes if str(each.number) in asked.getlist("theme")]
    by_theme = bool(outline.themes) and asked.get("level", "topic" if "topic" in asked else "") != "topic"
    if not by_theme:
        numbers = {*asked.getlist("topic"), *(str(each.number) for theme in ticked for each in theme.topics)}
        ticked = [each for each in outline.topics if str(each.number) in numbers]
    offered: list[Any] = outline.themes if by_theme else outline.topics
    timeline = Timeline(outline.of_themes if by_theme else topics, asked.get("width", ""), form.period)
    context = {
        "run": topics.run,
        "topics": topics,
        "outline": outline,
        "form": form,
        "timeline": timeline,
        "offered": [(None if by_theme else outline.theme_of.get(each.number), each) for each in offered],
        "ticked": {each.number for each in ticked},
    }
    if (chosen := ticked or offered) and timeline.widths:
        if "format" in asked and "exhibit" not in asked:
            name = topics.basis.named(f"{dataset.name} {timeline.noun}s over time")
            return download(request, name, timeline.cells(chosen))
        context |= _drawn(request, timeline, form, chosen, MOST_LINES if ticked else USUAL_LINES)
    return render_exhibits(request, "runs/timeline.html", context)


def _drawn(
    request: Request, timeline: Timeline, form: TimelineForm, chosen: list[Any], most_lines: int
) -> dict[str, Any]:
    as_lines = form.chosen("view") == "lines" or (not form.chosen("view") and len(chosen) <= most_lines)
    page = Paginator(chosen, MOST_LINES if as_lines else MOST_PANELS).get_page(request.GET.get("page"))
    measure = form.chosen("measure") or "share"
    if as_lines:
        chart = timeline.lines(list(page), measure)
    else:
        chart = timeline.panels(list(page), measure, form.chosen("view") == "scaled")
    if page.has_other_pages():
        chart.how_to_read += f" This is part {page.number} of {page.paginator.num_pages}."
    return {"over_time": [chart, timeline.volume()], "page": page}
