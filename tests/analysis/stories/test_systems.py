import pytest
from django.urls import reverse

from analysis.runs.topic_posts import summary_of
from analysis.runs.topics import Topics
from annotation.judging.scoring import Results
from tests.analysis.runs.launched import finished_run
from tests.judging import Guest
from tests.live_judging import STUDY_FORM


@pytest.fixture
def stories(dataset, analyst):
    analyst.post(reverse("story_labels", args=[dataset.pk, 1]))
    return list(dataset.stories.all())


def submit(client, stories, **form):
    data = {**STUDY_FORM, "stories": [story.pk for story in stories], **form}
    return client.post(reverse("study_new", args=[stories[0].dataset_id]), data)


def listed(study, system):
    return [item.post for item in Results(study).lists[1][system]]


def test_a_selectors_list_is_the_summary_on_the_storys_page(stories, dataset, analyst):
    submit(analyst, stories[:1], threshold=0.3)
    for selector in STUDY_FORM["selectors"]:
        page = analyst.get(stories[0].get_absolute_url(), {"n": 10, "selector": selector, "threshold": 0.3})
        assert listed(dataset.studies.get(), selector.title()) == page.context["summary"]


def test_a_run_answers_with_its_closest_topic(stories, dataset, analyst):
    run = finished_run(analyst, dataset, method="nmf")
    topics = Topics(run)
    analyst.post(
        reverse("story_topic", args=[dataset.pk, run.pk, 2]), {"action": "story", "description": "A"}
    )
    submit(analyst, [dataset.stories.last()], selectors=[], runs=[run.pk])
    assert listed(dataset.studies.get(), str(run)) == summary_of(topics.get(2), n=10)


def test_a_run_that_read_none_of_a_storys_posts_is_refused(stories, dataset, analyst):
    run = finished_run(analyst, dataset, method="nmf", k=2, q="#railstrike")
    assert "read none of the posts" in submit(analyst, stories, runs=[run.pk]).text
    assert not dataset.studies.exists()


def test_a_study_keeps_its_figures_when_its_stories_and_runs_are_gone(stories, dataset, analyst, owner):
    run = finished_run(analyst, dataset, method="nmf")
    submit(analyst, stories[:2], runs=[run.pk], judges_per_post=1)
    study = dataset.studies.get()
    Guest(study, analyst).finish(lambda text: ("high", "somewhat", "not")[len(text) % 3])
    before = Results(study).scores
    owner.post(reverse("bin_run", args=[dataset.pk, run.pk]))
    for story in stories:
        owner.post(reverse("bin_story", args=[dataset.pk, story.pk]))
    assert (dataset.runs.count(), dataset.stories.count(), before.scored_stories) == (0, 0, [1, 2])
    assert Results(dataset.studies.get()).scores.table == before.table


def test_a_study_needs_a_system_and_described_stories(stories, dataset, analyst):
    assert "selectors" in submit(analyst, stories, selectors=[]).context["choice"].errors
    dataset.stories.update(description="")
    assert "stories" in submit(analyst, stories).context["choice"].errors
