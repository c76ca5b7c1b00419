from collections import defaultdict
from dataclasses import dataclass

from django.core.paginator import Paginator
from django.http import Http404, HttpResponse, HttpResponseBase
from django.shortcuts import render

from annotation.datasets.access import dataset_view
from annotation.datasets.browsing import PAGE_SIZE
from annotation.datasets.models import Dataset, Post
from annotation.judging import exhibits
from annotation.judging.models import Answer, Item, posts_as_read
from annotation.judging.scoring import METHODS, GivenAnswer, Results
from annotation.judging.views import intruders
from annotation.judging.views.loading import get_results
from annotation.stats.study import MEASURES
from annotation.stats.verdicts import Verdict
from topicsite.exhibits.page import render_exhibits
from topicsite.exhibits.palette import colour
from topicsite.projects.access import Request

STATES = {"judged": "Graded posts", "no majority": "Posts with no majority", "unjudged": "Unjudged posts"}
STORY_MEASURES = ("P@10 strict", "P@10 lenient", "NDCG@10")


@dataclass
class Voted:
    item: Item
    verdict: Verdict
    votes: list[tuple[GivenAnswer, str]]
    post: Post | None = None
    """Only for those that the page shows."""


@dataset_view()
def scores(request: Request, dataset: Dataset, study_id: int) -> HttpResponseBase:
    results = get_results(request, dataset, study_id)
    if results.study.is_intruder_test:
        return intruders.scores(request, results)
    measure = request.GET.get("measure", "")
    measure = measure if measure in MEASURES else exhibits.DEFAULT_MEASURE
    found = results.scores
    context = {
        "study": results.study,
        "results": results,
        "scores": found,
        "methods": METHODS,
        "measures": MEASURES,
        "measure": measure,
        "stories": [(story, number in found.scored_stories) for number, story in results.stories.items()],
        "bounds": exhibits.bounds_table(results, (measure,), "bounds"),
        "all_bounds": exhibits.bounds_table(results),
        "coverage": exhibits.coverage_table(results),
        "dropped_url": results.url("study_posts", state="no majority"),
    }
    if found.scored_stories:
        context |= {
            "table": exhibits.score_table(results),
            "chart": exhibits.score_chart(results),
            "by_story": exhibits.story_chart(results, measure),
            "tests": exhibits.comparison_table(results, measure) if found.comparisons else None,
        }
    return render_exhibits(request, "judging/results.html", context)


@dataset_view()
def story(request: Request, dataset: Dataset, study_id: int, number: int) -> HttpResponse:
    """Each system's ranked posts for one story, with their votes."""
    results = get_results(request, dataset, study_id)
    if results.study.is_intruder_test:
        return intruders.questions(request, results, number)
    if number not in results.stories:
        raise Http404
    voted = _voted(results)
    _add_posts(results, [each for each in voted.values() if each.item.story.number == number])
    lists = [
        {
            "system": system,
            "colour": colour(place),
            "scores": {
                name: results.scores.table[system][name].by_story.get(number) for name in STORY_MEASURES
            },
            "posts": [voted[item.pk] for item in items],
        }
        for place, (system, items) in enumerate(results.lists[number].items())
    ]
    context = {
        "study": results.study,
        "story": results.stories[number],
        "lists": lists,
        "steps": [
            (word, results.url("study_story", other))
            for word, other in (("Previous story", number - 1), ("Next story", number + 1))
            if other in results.stories
        ],
    }
    return render(request, "judging/story.html", context)


@dataset_view()
def posts(request: Request, dataset: Dataset, study_id: int) -> HttpResponse:
    """The pooled posts in one `state`, of all systems or of one `system`."""
    results = get_results(request, dataset, study_id)
    if results.study.is_intruder_test:
        return intruders.questions(request, results)
    state, system = request.GET.get("state", ""), request.GET.get("system")
    title = STATES.get(state, "Pooled posts")
    chosen = [each for each in _voted(results).values() if state not in STATES or each.verdict.state == state]
    if system is not None:
        names = {str(place): name for place, name in enumerate(results.study.system_names)}
        if system not in names:
            raise Http404
        chosen = [each for each in chosen if each.item.ranks[int(system)]]
        title += f" of {names[system]}"
    page = Paginator(chosen, PAGE_SIZE).get_page(request.GET.get("page"))
    _add_posts(results, list(page))
    return render(request, "judging/posts.html", {"study": results.study, "title": title, "page": page})


def _add_posts(results: Results, shown: list[Voted]) -> None:
    for each, (post,) in zip(shown, posts_as_read(results.study, [each.item for each in shown]), strict=True):
        each.post = post


def _voted(results: Results) -> dict[int, Voted]:
    votes = defaultdict(list)
    labels = dict(Answer.choices)
    for given in results.answers:
        votes[given.item.pk].append((given, labels[given.answer]))
    verdicts = results.scores.verdicts
    return {
        item.pk: Voted(item, verdicts[item.story.number][item.post.source_id], votes[item.pk])
        for item in results.pool
    }
