"""The pages on which topics and themes are read."""

from collections.abc import Sequence
from typing import Any

from django.core.paginator import Paginator
from django.http import Http404, HttpResponseBase
from django.shortcuts import redirect
from django.urls import reverse

from analysis.runs import topic_posts
from analysis.runs.forms.topics import SummaryForm
from analysis.runs.outline import Outline, theme_terms
from analysis.runs.topics import Topics, topics_asked
from analysis.runs.trends import Trends
from analysis.runs.views.loading import get_finished_run
from annotation.datasets.access import dataset_view
from annotation.datasets.browsing import number_asked
from annotation.datasets.categories import Categories, Category
from annotation.datasets.models import Dataset
from annotation.datasets.selection import SelectionForm
from topicsite.exhibits.page import render_exhibits
from topicsite.projects.access import Request

THEMES_A_PAGE, TOPICS_A_PAGE = 40, 160
# A theme's page also has its topics to fit in.
POSTS_SHOWN = {"topic": 5, "theme": 3}


def listing(request: Request, topics: Topics) -> dict[str, Any]:
    """What a run's page leads with: themes with their topics, or topics alone."""
    outline, find = Outline(topics), request.GET.get("find", "").strip()[:200]
    context = {"outline": outline, "themes": outline.of_themes, "find": find}
    if outline.themes and not find:
        page = Paginator(outline.themes, THEMES_A_PAGE).get_page(request.GET.get("page"))
        loose = [] if page.has_next() else outline.rows(outline.loose[:TOPICS_A_PAGE])
        return context | {"page": page, "sections": outline.sections(list(page)), "rows": loose}
    found = Paginator(outline.found(find) if find else outline.topics, TOPICS_A_PAGE)
    rows = found.get_page(request.GET.get("page"))
    return context | {"page": rows, "rows": outline.rows(list(rows))}


@dataset_view()
def topic_page(request: Request, dataset: Dataset, run_id: int, number: int) -> HttpResponseBase:
    topics = topics_asked(request, get_finished_run(dataset, run_id))
    if not (topic := topics.get(number)):
        raise Http404
    if topic.number != number:
        return redirect(topic)
    if "exhibit" not in request.GET and request.GET.keys() & {"format", *SelectionForm.base_fields}:
        return redirect(topics.run.posts_url(**request.GET.dict() | {"topic": number}))
    outline = Outline(topics)
    context = _subject(request, topics, topic, outline.topics, topic.terms)
    context |= {"topics": topics, "topic": topic, "its_theme": outline.theme_of.get(number)}
    return render_exhibits(request, "runs/topic.html", context)


@dataset_view()
def theme_page(request: Request, dataset: Dataset, run_id: int, number: int) -> HttpResponseBase:
    topics = topics_asked(request, get_finished_run(dataset, run_id))
    outline = Outline(topics)
    if not (theme := outline.of_themes.get(number)):
        raise Http404
    own = sorted(theme.topics, key=lambda topic: -topic.size)
    page = Paginator(own, TOPICS_A_PAGE).get_page(request.GET.get("page"))
    context = _subject(request, outline.of_themes, theme, outline.themes, theme_terms(theme))
    context |= {"topics": topics, "theme": theme, "page": page, "rows": outline.rows(list(page))}
    return render_exhibits(request, "runs/theme.html", context | {"outline": outline})


def _subject(
    request: Request,
    categories: Categories[Any],
    subject: Category,
    order: Sequence[Category],
    terms: list[tuple[str, float]],
) -> dict[str, Any]:
    run, version, posts = categories.source, categories.version, categories.posts(subject)
    form = SummaryForm({"n": POSTS_SHOWN[categories.noun]} | request.GET.dict())
    draw = number_asked(request, "draw") or 0
    place = next((place for place, each in enumerate(order) if each.number == subject.number), None)
    trends, query = Trends(categories), {categories.noun: subject.number}
    return {
        "run": run,
        "subject": subject,
        "noun": categories.noun,
        "posts_url": categories.url(subject),
        "timeline_url": reverse("run_timeline", args=[run.dataset_id, run.pk], query=query | run.query),
        "place": place is not None and place + 1,
        "count": len(order),
        "previous": order[place - 1] if place else None,
        "next": order[place + 1] if place is not None and place + 1 < len(order) else None,
        "trends": trends,
        "trend": trends.of(subject),
        "terms": [(word, run.posts_url(**query, q=word)) for word, _ in terms],
        "summary_form": form,
        "summary": topic_posts.typical(version, posts, **form.settings),
        "drawn": topic_posts.drawn(version, posts, form.settings["n"], draw),
        "next_draw": draw + 1,
        "borderline": topic_posts.borderline(version, posts, form.settings["n"]),
        "is_graded": posts["confidence"].n_unique() > 1,
        "top_lists": topic_posts.top_lists(categories, subject),
    }
