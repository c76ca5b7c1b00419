from math import log2

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.urls import reverse
from django.utils import timezone

from annotation.judging.scoring import Results
from annotation.judging.studies import close, set_rejected
from tests.analysis.report.reading import Downloaded
from tests.building import import_rows
from tests.judging import Guest, make_study
from tests.live_judging import story_on, texts_on

VOTES = {
    "post 0": ("high", "somewhat", "not"),
    "post 1": ("high", "high", "not"),
    "post 2": ("spam", "not", "high"),
    "post 3": ("somewhat", "somewhat", "somewhat"),
}
PAGES = [
    ("study",),
    ("study_judges",),
    ("study_results",),
    ("study_story", 1),
    ("study_posts",),
    ("study_gold", 1),
    ("study_exchange",),
    ("study_settings",),
]


@pytest.fixture
def judged(study):
    for place in range(3):
        Guest(study).finish(lambda text, place=place: VOTES[text][place])
    return study


def test_the_table_drops_the_post_with_no_majority_and_bounds_it_either_way(judged, analyst):
    page = analyst.get(judged.url("study_results", measure="P@1 strict")).context
    alpha, beta = page["table"].data.to_dicts()
    assert (alpha["P@1 strict"], alpha["P@5 lenient"], beta["P@5 strict"]) == (1, 0.2, 0)
    assert alpha["NDCG@5"] == pytest.approx(3 / (3 + 1 / log2(3)))
    assert beta["NDCG@5 own list"] == pytest.approx(1 / log2(3))
    assert page["bounds"].data.select("Lower bound", "Upper bound").rows() == [(0, 1), (0, 0)]
    dropped = analyst.get(page["dropped_url"]).context["page"]
    assert [each.item.post.text for each in dropped] == ["post 0"]


def test_a_story_with_an_unjudged_post_is_left_out_even_once_the_study_closes(posts, analyst):
    study = make_study(posts, [([0], [1]), (range(2, 9), [])], judges_per_post=1, tasks_per_judge=2)
    Guest(study).finish()
    response = analyst.get(study.url("study_results"))
    assert "1 of 2 stories is left out" in response.text
    assert response.context["scores"].table["Alpha"]["P@10 strict"].mean == 0.1
    close(study)
    response = analyst.get(study.url("study_results"))
    assert "1 of 2 stories is left out of the scores, since the study closed" in response.text
    assert response.context["scores"].table["Alpha"]["P@10 strict"].mean == 0.1


def test_the_page_and_the_report_say_how_many_posts_closing_left_short_of_judges(study, analyst):
    Guest(study).finish()
    close(study)
    page = analyst.get(study.url("study_results")).text
    chapter = Downloaded(analyst, study.dataset).words
    assert all(
        "4 posts in the scores were decided by fewer than 3 judges" in each for each in (page, chapter)
    )


def test_the_list_of_studies_counts_the_answers_that_progress_counts(posts, analyst):
    study = make_study(posts, [([0], [1]), ([2], [3])], judges_per_post=1)
    study.items.create(story=study.stories.first(), post=posts.posts.get(source_id="p9"), gold="relevant")
    rejected, slow, quick = (Guest(study) for _ in range(3))
    rejected.send(rejected.page())
    set_rejected(rejected.judge, True)
    page = slow.page()
    slow.judge.tasks.update(expires_at=timezone.now())
    quick.send(quick.page())
    slow.send(page)
    page = quick.page()
    close(study)
    quick.send(page)
    study.refresh_from_db()
    assert len({given.standing for given in Results(study).answers}) == 5
    assert analyst.get(study.get_absolute_url()).context["progress"].given == 2
    assert analyst.get(reverse("studies", args=[posts.pk])).context["studies"] == [(study, 2)]


def test_dawid_skene_is_an_option_that_links_keep(judged, analyst):
    page = analyst.get(judged.url("study_results", by="dawid-skene")).context
    assert page["scores"].verdicts == Results(judged, "dawid-skene").scores.verdicts
    assert all("by=dawid-skene" in url for url in page["by_story"].data["url"])


def test_a_story_shows_each_list_in_its_own_order_with_the_votes(judged, analyst):
    alpha, beta = analyst.get(judged.url("study_story", 1)).context["lists"]
    assert [each.verdict.grade for each in alpha["posts"]] == [None, 3, 0]
    assert [tuple(given.answer for given, _ in each.votes) for each in beta["posts"]] == [
        VOTES["post 2"],
        VOTES["post 3"],
    ]


def test_every_page_opens_before_any_answer(study, analyst):
    assert {analyst.get(study.url(*page)).status_code for page in PAGES} == {200}


def test_no_page_makes_more_queries_for_a_larger_study(judged, posts, analyst):
    def queries(study):
        with CaptureQueriesContext(connection) as captured:
            assert {analyst.get(study.url(*page)).status_code for page in PAGES} == {200}
        return len(captured)

    large = make_study(posts, [(range(n, n + 5), [0]) for n in range(6)])
    for _ in range(3):
        Guest(large).finish()
    assert queries(large) == queries(judged)


def test_markup_stays_text_for_judges_and_owners(project, analyst):
    markup = '<img src=x onerror="go()">'
    study = make_study(import_rows(project, [{"id": "1", "text": markup}]), [([0], [0])], judges_per_post=1)
    study.stories.update(description=markup)
    guest = Guest(study, PROLIFIC_PID=markup)
    page = guest.page()
    assert (texts_on(page), story_on(page)) == ([markup], markup)
    guest.finish()
    pages = [analyst.get(study.url(*each)).text for each in [*PAGES, ("study_one_judge", guest.judge.pk)]]
    assert not any("<img" in each for each in [page, *pages])


def test_a_study_with_one_judge_says_why_it_has_no_agreement_and_speaks_of_no_coders(posts, analyst):
    study = make_study(posts, judges_per_post=1)
    Guest(study).finish()
    for said in (analyst.get(study.url("study_results")).text, Downloaded(analyst, posts).words):
        assert "Nothing has two answers to compare." in said
        assert "two coders" not in said
