from typing import Any

import polars as pl
from django.http import Http404, HttpResponseBase
from django.urls import reverse

from analysis.engine.evaluation.pairs import GAPS
from analysis.runs.scoring import chosen_gold
from annotation.datasets.access import dataset_view
from annotation.datasets.browsing import browse, number_asked
from annotation.datasets.models import Dataset
from annotation.datasets.selection import Selection
from annotation.datasets.timeline import WIDTHS
from annotation.text.entities import folded
from topicsite.exhibits.page import render_exhibits
from topicsite.projects.access import Request


@dataset_view()
def interactions(request: Request, dataset: Dataset) -> HttpResponseBase:
    from analysis.dashboards import interactions as mentions
    from analysis.dashboards import responses

    selection, gold_sets = Selection(dataset.current), list(dataset.gold_sets.all())
    gold, people = chosen_gold(request, gold_sets), mentions.most_mentioned(selection)
    person = next(iter(folded([request.GET.get("person", ""), *(name for name, _ in people)])), "")
    bursts = mentions.bursts_of(selection)
    context = {
        "gold": gold,
        "gold_sets": gold_sets,
        "people": people,
        "person": person,
        "widths": {name: words for name, (words, _) in WIDTHS.items()},
        "mentions": mentions.mentions_over_time(selection, person, request.GET.get("width", "")),
        "bursts": bursts,
        "decay": round(bursts.half_life or 0),
        "burst_chart": mentions.burst_chart(bursts) if bursts.count else None,
        "same_label": gold and mentions.same_label_by_gap(selection, gold),
        "delays": responses.delays(selection),
        "most_answered": list(
            filter(None, (responses.most_answered(selection, each) for each in responses.KINDS))
        ),
    }
    return render_exhibits(request, "dashboards/interactions.html", context)


@dataset_view()
def response_posts(request: Request, dataset: Dataset) -> HttpResponseBase:
    """The replies or retweets, as `of` says, of one `parent` or with one `gap` after theirs."""
    from analysis.dashboards.responses import KINDS, one_posts_responses, responses

    selection, kind = Selection(dataset.current), request.GET.get("of", "reply")
    if kind not in KINDS:
        raise Http404
    found, title = responses(selection, kind), KINDS[kind][1]
    context: dict[str, Any] = {"back_url": reverse("interactions", args=[dataset.pk])}
    if (gap := number_asked(request, "gap", len(GAPS))) is not None:
        found, title = found.filter(pl.col("gap") == gap), f"{title} that took {list(GAPS)[gap]}"
    if (parent := number_asked(request, "parent")) is not None:
        if not (chart := one_posts_responses(selection, kind, parent)):
            raise Http404
        found, title = found.filter(pl.col("parent") == parent), f"{title} of one post"
        context |= {"original": dataset.posts.get(pk=parent), "chart": chart}
    chosen = found.select("key", delay_seconds="delay")
    return browse(request, dataset.current, title, chosen, "dashboards/responses.html", **context)
