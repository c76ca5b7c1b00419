import polars as pl
import pytest
from django.urls import reverse

from analysis.engine.summaries import summarise
from analysis.runs.corpora import unlabelled
from tests.analysis.runs.launched import finished_run
from tests.building import import_rows, work_off


def url(name, dataset, *args, **query):
    return reverse(name, args=[dataset.pk, *args], query=query)


def with_first_label(dataset):
    return dataset.current.frame.filter(pl.col("label") == dataset.gold_sets.get().labels[0])


@pytest.fixture
def story(dataset, analyst):
    analyst.post(url("story_label", dataset, 1, 0), {"action": "story", "description": "It happened."})
    return dataset.stories.get()


def test_a_label_is_summarised_with_the_settings_asked_for(dataset, analyst):
    settings = {"n": 7, "selector": "centroid", "threshold": 0.2}
    shown = analyst.get(url("story_label", dataset, 1, 0, **settings)).context["summary"]
    posts = with_first_label(dataset)
    assert [post.pk for post in shown] == posts["key"].gather(
        summarise(unlabelled(posts), **settings)
    ).to_list()


def test_a_topic_has_the_same_summary_as_on_its_own_page(dataset, analyst):
    run = finished_run(analyst, dataset, method="nmf")
    here, there = (analyst.get(each) for each in (url("story_topic", dataset, run.pk, 1), run.topic_url(1)))
    assert here.context["summary"] == there.context["summary"] != []


def test_a_summary_has_no_boxes_for_moving_posts_between_topics(story, dataset, analyst):
    for address in (url("story_search", dataset, q="train"), story.get_absolute_url()):
        assert 'form="move-posts"' not in analyst.get(address).text


def test_a_search_is_summarised_and_kept_as_a_story(dataset, analyst):
    address = url("story_search", dataset, q="train")
    shown = analyst.get(address).context["summary"]
    assert shown
    assert all("train" in post.text.lower() for post in shown)
    analyst.post(address, {"action": "story", "description": "Trains are late."})
    found = analyst.get(url("posts", dataset, q="train")).context["page"].paginator.count
    assert (dataset.stories.get().description, dataset.stories.get().post_count) == (
        "Trains are late.",
        found,
    )


def test_a_search_with_no_posts_makes_no_story(dataset, analyst):
    response = analyst.post(url("story_search", dataset, q="zzzz"), {"action": "story"})
    assert "no post here" in response.text
    assert not dataset.stories.exists()


def test_a_post_that_is_taken_out_leaves_the_summary_and_can_be_put_back(story, analyst):
    page, keys = story.get_absolute_url(), set(story.keys)
    best = analyst.get(page).context["summary"][0]
    analyst.post(page, {"action": "move ticked", "post": [best.pk, "x"]})
    assert best not in analyst.get(page).context["summary"]
    assert [post for post, _ in analyst.get(page + "?side=removed").context["posts"]] == [best]
    analyst.post(page + "?side=removed", {"action": "move all"})
    story.refresh_from_db()
    assert (set(story.keys), story.post_count, len(story.removed_keys)) == (keys, len(keys), 0)


def test_all_that_a_search_finds_can_be_added(story, dataset, analyst):
    before = set(story.keys)
    analyst.post(story.get_absolute_url() + "?side=others&kind=reply", {"action": "move all"})
    story.refresh_from_db()
    assert set(story.keys) == before | set(dataset.current.frame.filter(pl.col("reply_to") != "")["key"])


def test_a_story_cannot_be_emptied(story, analyst):
    assert "no post" in analyst.post(story.get_absolute_url(), {"action": "move all"}, follow=True).text
    assert story.dataset.stories.get().post_count == story.post_count


def test_saving_the_list_does_not_undo_a_colleagues_description(story, dataset, analyst):
    name = f"description-{story.pk}"
    dataset.stories.update(description="A colleague's words.")
    analyst.post(url("stories", dataset), {name: story.description, f"initial-{name}": story.description})
    assert dataset.stories.get().description == "A colleague's words."
    analyst.post(url("stories", dataset), {name: "Mine.", f"initial-{name}": story.description})
    assert dataset.stories.get().description == "Mine."


def test_each_label_becomes_a_story_once(dataset, analyst):
    for _ in range(2):
        analyst.post(url("story_labels", dataset, 1))
    assert list(dataset.stories.values_list("description", "post_count")) == [
        tuple(each) for each in dataset.gold_sets.get().classes
    ]


def test_a_split_covers_its_posts_and_its_chosen_parts_become_stories_once(dataset, analyst):
    page = analyst.post(url("story_label", dataset, 1, 0), {"action": "split", "k": 3}).url
    (job,) = work_off()
    assert job.is_done, job.error
    assert dataset.gold_sets.get().labels[0] not in job.title
    split = dataset.splits.get()
    parts = [split.keys_of(place).to_list() for place in range(3)]
    assert sorted(key for part in parts for key in part) == sorted(with_first_label(dataset)["key"])
    for _ in range(2):
        analyst.post(page, {"part": [0], "description-2": "The third."})
    assert analyst.get(page).text.count("Kept") == 2
    analyst.post(page, {"action": "discard"})
    kept = [(story.description, story.keys.to_list()) for story in dataset.stories.all()]
    assert kept == [("", parts[0]), ("The third.", parts[2])]


def test_too_few_posts_are_not_split(dataset, analyst):
    response = analyst.post(url("story_search", dataset, q="tram"), {"action": "split", "k": 50})
    assert "needs at least 50 posts" in response.text


def test_posts_with_only_stop_words_or_links_still_have_a_page(project, analyst):
    dataset = import_rows(project, [{"text": "the"}, {"text": "https://example.org/a"}])
    assert len(analyst.get(url("story_search", dataset)).context["summary"]) == 2
