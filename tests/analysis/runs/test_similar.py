import pytest
from django.urls import reverse

from analysis.runs import vectors
from tests.analysis.runs.launched import finished_run
from tests.building import import_rows, work_off
from tests.fusion_posts import on_subjects


@pytest.fixture
def posts(project):
    rows = [{"id": post.id, "text": post.text, "label": post.label} for post in on_subjects()]
    copies = [
        {"id": f"copy{n}", "text": f"RT @chef{n}: Soup for lunch", "label": "cooking"} for n in range(4)
    ]
    return import_rows(project, rows + copies)


def found(client, name, *keys, **query):
    return client.get(reverse(name, args=keys), query).context["posts"]


def test_a_post_leads_to_others_on_its_subject_with_their_topics_in_a_run(owner, posts):
    run = finished_run(owner, posts, method="kmeans", k=3)
    example = posts.posts.filter(label="football").earliest("pk")
    for name, keys, page in (
        ("similar", [posts.pk], reverse("posts", args=[posts.pk])),
        ("run_similar", [posts.pk, run.pk], run.topic_url(0)),
    ):
        assert f'href="{reverse(name, args=keys)}?post=' in owner.get(page).text
        near = found(owner, name, *keys, post=example.pk)
        assert {post.label for post, _ in near} == {"football"}
        assert example.pk not in [post.pk for post, _ in near]
        assert {"topic" in facts for _, facts in near} == {name == "run_similar"}
    download = owner.get(reverse("run_similar", args=keys), {"post": example.pk, "format": "csv"})
    assert {"similarity", "topic_name"} <= set(download.getvalue().decode().split()[0].split(","))


def test_a_sentence_finds_copies_once_and_a_search_narrows_it(owner, posts):
    near = found(owner, "similar", posts.pk, like="a bowl of soup at lunch")
    assert [facts["copies"].value for post, facts in near if "lunch" in post.text] == [3]
    narrowed = found(owner, "similar", posts.pk, like="a bowl of soup at lunch", q="garlic")
    assert {"garlic" in post.text for post, _ in narrowed} == {True}
    assert "no word to go by" in owner.get(reverse("similar", args=[posts.pk]), {"like": "the @of"}).text


def test_many_posts_wait_for_their_job(owner, posts, monkeypatch):
    monkeypatch.setattr(vectors, "FEW", 10)
    assert 'aria-label="Progress"' in owner.get(reverse("similar", args=[posts.pk]), {"like": "rain"}).text
    work_off()
    assert found(owner, "similar", posts.pk, like="rain")[0][0].label == "weather"
