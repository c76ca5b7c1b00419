import io

import polars as pl
import pytest

from analysis.runs.topics import Topics
from tests.analysis.runs.launched import act, finished_run, hide


@pytest.fixture
def run(owner, dataset):
    return finished_run(owner, dataset)


def organise(client, run, **fields):
    return client.post(run.organise_url, fields, follow=True)


def merge(client, run, *numbers):
    return organise(client, run, merge="", topic=numbers)


def test_names_that_were_typed_are_saved_by_any_button_and_others_stay(owner, run):
    run.topics.filter(number=1).update(name="By a teammate")
    organise(owner, run, merge="", name_0="Mine", was_0="", name_1="", was_1="")
    assert [topic.name for topic in Topics(run)][:2] == ["Mine", "By a teammate"]


def test_merges_are_undone_step_by_step(owner, run):
    fitted = Topics(run).frame
    merge(owner, run, 4, 2)
    once = Topics(run).frame
    assert once["topic"].equals(fitted["topic"].replace(4, 2))
    merge(owner, run, 1, 2)
    assert Topics(run).get(4).size == fitted["topic"].is_in([1, 2, 4]).sum()
    act(owner, run, "edits", undo=2)
    assert Topics(run).frame.equals(once)
    act(owner, run, "edits", undo=1)
    assert Topics(run).frame.equals(fitted)


def test_a_merge_into_a_hidden_and_unnamed_topic_is_shown_and_keeps_the_name(owner, run):
    hide(run, 1)
    organise(owner, run, name_4="Floods", was_4="")
    merge(owner, run, 1, 4)
    assert (Topics(run).get(4).name, Topics(run).get(4).is_hidden) == ("Floods", False)
    act(owner, run, "edits", undo=3)
    assert [topic.number for topic in Topics(run) if topic.name == "Floods"] == [4]


def test_merging_the_same_topics_twice_changes_nothing(owner, run):
    merge(owner, run, 0, 1)
    assert "has been merged" in merge(owner, run, 1, 0).text
    assert len(Topics(run)) == 5


def test_a_merged_topics_address_leads_to_its_head(owner, run):
    merge(owner, run, 0, 3)
    assert owner.get(run.topic_url(3)).url == run.topic_url(0)


def test_the_table_of_scores_keeps_those_as_fitted_beside_those_after_merges(owner, run):
    before = owner.get(run.get_absolute_url()).context["score"].values["purity"]
    merge(owner, run, 0, 1, 2)
    table = owner.get(run.get_absolute_url()).context["score_table"].data
    assert table["As fitted"][0] == before > table["Repaired"][0]


def test_the_download_has_every_posts_id_with_its_merged_and_named_topic(owner, run):
    merge(owner, run, 0, 1)
    organise(owner, run, name_0="Weather")
    hide(run, 0)
    response = owner.get(run.posts_url(format="csv"))
    rows = pl.read_csv(io.BytesIO(b"".join(response.streaming_content)), schema_overrides={"id": pl.String})
    assert rows["id"].to_list() == run.version.frame["id"].to_list()
    assert rows["topic"].to_list() == Topics(run).frame["topic"].to_list()
    assert rows.filter(topic=0).select("topic_name", "topic_colour").unique().rows() == [
        ("Weather", "#0072b2")
    ]


def test_a_hidden_topic_leaves_the_page_and_comes_back(owner, run):
    hide(run, 2)
    assert run.topic_url(2) not in owner.get(run.get_absolute_url()).text
    act(owner, run, "edits", undo=1)
    assert run.topic_url(2) in owner.get(run.get_absolute_url()).text


def test_a_name_that_is_too_long_is_refused_with_a_message(owner, run):
    assert "was not saved" in organise(owner, run, name_0="x" * 81).text


def test_a_topics_page_leads_with_a_summary_of_its_own_posts(owner, run):
    page = owner.get(run.topic_url(1, n=3, selector="centroid", threshold=0.4))
    own = set(Topics(run).frame.filter(topic=1)["key"])
    assert len(page.context["summary"]) == 3
    assert {post.pk for post in page.context["summary"]} <= own


def test_the_counts_of_a_topics_hashtags_and_people_open_those_posts(owner, run):
    tables = owner.get(run.topic_url(0)).context["top_lists"]
    assert len(tables) == 3
    for table in tables:
        count = table.cells[0][1]
        assert owner.get(count.url).context["page"].paginator.count == count.value


@pytest.mark.parametrize("query", [{"topic": 99}, {"topic": "x"}, {"gold": 9}, {"gold": 1, "label": 99}])
def test_posts_of_something_that_is_not_there_are_not_found(owner, run, query):
    assert owner.get(run.posts_url(**query)).status_code == 404
