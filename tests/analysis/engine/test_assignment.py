from dataclasses import replace

import numpy as np
import pytest

from analysis.engine.assignment import assign
from analysis.engine.corpus import Corpus
from analysis.engine.registry import build
from annotation.formats.record import Post
from tests.fusion_posts import SUBJECTS, on_subjects, wording
from topicsite.errors import InputError

OLD = on_subjects()


def assigned(new, old=OLD, method="fusion"):
    """The result for the new posts, and the run's topic for each subject."""
    corpus = Corpus.from_posts(old)
    run = build(method, k=3, **({"encoder": "static"} if method == "fusion" else {})).fit(corpus).result_
    homes = {post.label: topic for post, topic in zip(old, run.topics, strict=True)}
    return assign(corpus, run, Corpus.from_posts(new)), homes


@pytest.mark.parametrize("method", ["fusion", "kmeans"])
def test_new_posts_on_old_subjects_join_their_topics(method):
    new = on_subjects(each=15, seed=1)
    result, homes = assigned(new, method=method)
    assert result.topics.tolist() == [homes[post.label] for post in new]
    assert result.details["set_apart"] == 0


@pytest.mark.parametrize("method", ["fusion", "kmeans"])
def test_new_subjects_become_emerging_topics_largest_first(method):
    new = on_subjects(["weather"], 10, seed=1) + on_subjects(["space"], 12) + on_subjects(["finance"], 20)
    result, homes = assigned(new, method=method)
    assert result.topics.tolist() == [homes["weather"]] * 10 + [4] * 12 + [3] * 20
    assert result.terms[4][0][0] in SUBJECTS["space"]
    assert (result.details["emerging_topics"], result.details["set_apart"]) == (2, 32)


def test_a_batch_on_one_new_subject_is_one_emerging_topic():
    assert set(assigned(on_subjects(["space"], 30))[0].topics) == {3}


@pytest.mark.parametrize("text", ["My violin lesson was cancelled", ""])
def test_a_lone_stranger_is_set_apart_in_no_topic(text):
    result, _ = assigned([Post("new", text)])
    assert (result.topics.tolist(), result.confidence.tolist()) == ([-1], [0])


def test_copies_and_retweets_of_old_posts_get_their_topic():
    result, homes = assigned([Post("a", f"RT @x: {OLD[0].text}"), Post("b", "pasta", retweet_of=OLD[0].id)])
    assert set(result.topics) == {homes["weather"]}


def test_a_reply_follows_its_thread_when_the_run_trusted_threads():
    rng = np.random.default_rng(0)
    replies = [replace(p, id=f"re{p.id}", reply_to=p.id, text=wording(rng, SUBJECTS[p.label])) for p in OLD]
    result, homes = assigned([Post("a", "so true", reply_to=OLD[-1].id)], OLD + replies)
    assert result.topics.tolist() == [homes["cooking"]]


def test_ids_that_both_files_use_do_not_tie_their_posts():
    old = [replace(post, id=str(i)) for i, post in enumerate(OLD)]
    result, homes = assigned(
        [Post("0", "pasta with garlic butter sauce"), Post("1", "", retweet_of="0")], old
    )
    assert set(result.topics) == {homes["cooking"]}


def test_the_order_of_the_new_posts_changes_nothing():
    new = on_subjects(SUBJECTS, each=12, seed=2)
    forward, backward = assigned(new)[0], assigned(new[::-1])[0]
    assert np.array_equal(forward.topics, backward.topics[::-1])


def test_no_new_posts_is_refused():
    with pytest.raises(InputError, match="no new posts"):
        assigned([])
