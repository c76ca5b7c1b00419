from analysis.engine.corpus import Corpus
from analysis.engine.graph.units import units_of
from annotation.formats.record import Post

LONG = (
    "The river has burst its banks and the police ask everyone in the lower town to leave their homes tonight"
)


def units(*posts):
    return units_of(Corpus.from_posts(Post(str(i), **post) for i, post in enumerate(posts)))


def test_a_retweet_that_was_cut_off_joins_the_full_text():
    found = units({"text": f"RT @a: {LONG[:85]}…"}, {"text": LONG}, {"text": f"RT @a: {LONG[:90]} ..."})
    assert found.posts.tolist() == [1]


def test_a_short_opening_that_trails_off_is_no_copy():
    assert len(units({"text": "The river has…"}, {"text": LONG})) == 2


def test_empty_posts_copy_nothing():
    assert len(units({"text": "", "author": "a"}, {"text": "", "author": "b"})) == 2


def test_the_same_reply_in_two_threads_does_not_join_them():
    found = units(
        {"text": "rain"}, {"text": "goal"}, {"text": "wow", "reply_to": "0"}, {"text": "wow", "reply_to": "1"}
    )
    assert len(found) == 3
    assert len(set(found.threads)) == 2


def test_replies_to_an_absent_post_share_a_thread():
    assert set(units({"text": "rain", "reply_to": "x"}, {"text": "goal", "reply_to": "x"}).threads) == {0}
