"""What the pages of scores show for an intruder test."""

from collections import defaultdict

from django.core.paginator import Paginator
from django.http import Http404, HttpResponse, HttpResponseBase
from django.shortcuts import render

from annotation.judging.intruder_exhibits import found_chart, found_table
from annotation.judging.intruders import IntruderScores
from annotation.judging.models import posts_as_read
from annotation.judging.scoring import Results
from topicsite.exhibits.page import render_exhibits
from topicsite.projects.access import Request

QUESTIONS_A_PAGE = 20


def scores(request: Request, results: Results) -> HttpResponseBase:
    found = IntruderScores(results)
    context = {
        "study": results.study,
        "scores": found,
        "chart": found_chart(found),
        "table": found_table(found),
    }
    return render_exhibits(request, "judging/intruder_scores.html", context)


def questions(request: Request, results: Results, number: int | None = None) -> HttpResponse:
    """Those of one topic or of all, with what each judge chose."""
    if number is not None and number not in results.stories:
        raise Http404
    topics = {each.story.pk: each for each in IntruderScores(results).topics}
    items = sorted(
        (item for item in results.pool if number in (None, item.story.number)), key=lambda item: item.story_id
    )
    page = Paginator(items, QUESTIONS_A_PAGE).get_page(request.GET.get("page"))
    votes = defaultdict(list)
    for given in results.answers:
        votes[given.item.pk, int(given.answer) - 1].append(given)
    asked = [
        {
            "topic": topics[item.story_id],
            "posts": [
                (key, post, key == item.post_id, votes[item.pk, place])
                for place, (key, post) in enumerate(zip(item.shown, posts, strict=True))
            ],
        }
        for item, posts in zip(page, posts_as_read(results.study, list(page)), strict=True)
    ]
    return render(request, "judging/questions.html", {"study": results.study, "page": page, "asked": asked})
