from datetime import UTC, datetime

import numpy as np
import polars as pl
import pytest

from analysis.engine.corpus import Corpus, as_corpus
from annotation.formats.record import Post
from tests.planted_posts import planted
from topicsite.errors import InputError

NOON = datetime(2020, 1, 1, 12, tzinfo=UTC)


def test_posts_keep_their_order_and_context_is_left_out():
    corpus = as_corpus([Post("2", "b", NOON), Post("1", "a"), Post("0", "original", is_context=True)])
    assert corpus.ids == ["2", "1"]
    np.testing.assert_array_equal(corpus.times, [NOON.timestamp(), np.nan])


@pytest.mark.parametrize(
    "time", [NOON, NOON.replace(tzinfo=None), "2020-01-01T13:00+01:00", NOON.timestamp()]
)
def test_a_frame_may_hold_its_times_in_any_usual_form(time):
    corpus = as_corpus(pl.DataFrame({"text": ["a", None], "created_at": [time, None]}))
    np.testing.assert_array_equal(corpus.times, [NOON.timestamp(), np.nan])


def test_mentions_come_from_their_column_or_else_from_the_text():
    assert as_corpus(["hello @Ann"]).mentions == [("ann",)]
    assert as_corpus(pl.DataFrame({"text": ["hello @Ann"], "mentions": [["@Bo"]]})).mentions == [("bo",)]


def test_a_pandas_frame_reads_like_a_polars_one():
    pandas = pytest.importorskip("pandas")
    columns = {"id": [1, 2], "text": ["a @b", None], "reply_to": [None, 1], "created_at": [NOON, None]}
    assert (
        as_corpus(pandas.DataFrame(columns)).fingerprint() == as_corpus(pl.DataFrame(columns)).fingerprint()
    )


@pytest.mark.parametrize(
    ("posts", "cause"),
    [
        ("one text", "list of texts"),
        ([["a", "list"]], "must be a string"),
        (pl.DataFrame({"tweet": ["a"]}), "column named text"),
        (pl.DataFrame({"text": ["a"], "created_at": ["Tuesday"]}), "ISO 8601"),
        (pl.DataFrame({"text": ["a"], "reply_to": [1.25e17]}), "rounds long ids"),
    ],
)
def test_what_cannot_be_posts_is_refused(posts, cause):
    with pytest.raises(InputError, match=cause):
        as_corpus(posts)


def test_the_fingerprint_ignores_row_order_and_labels_but_not_content():
    posts = planted(30)
    fingerprint = as_corpus(posts).fingerprint()
    assert as_corpus(posts.reverse().drop("label")).fingerprint() == fingerprint
    for change in (pl.col("text") + "!", pl.col("created_at") + 1, pl.col("author") + "x"):
        assert as_corpus(posts.with_columns(change)).fingerprint() != fingerprint


def test_a_subset_is_by_positions_or_by_a_mask():
    corpus = as_corpus(["a", "b", "c"])
    assert corpus.subset([2, 0]).texts == ["c", "a"]
    assert corpus.subset([False, True, False]).texts == ["b"]
    assert len(corpus.subset([])) == 0


def test_masking_cuts_whole_hashtags_in_any_case():
    corpus = as_corpus(["#Flood, #floods and flood", "＃STRASSE #Straße", "cut #flo…", "#flo"])
    assert corpus.masked(["#flood", "strasse"]).texts == [", #floods and flood", " ", "cut …", "#flo"]


def test_threads_retweets_and_copies_are_grouped():
    corpus = Corpus.from_posts(
        [
            Post("1", "root"),
            Post("2", "reply", reply_to="1"),
            Post("3", "RT @a: Reply http://t.co/x"),
            Post("4", "orphan", reply_to="gone"),
            Post("5", "sibling", retweet_of="gone"),
            Post("6", ""),
            Post("7", ""),
        ]
    )
    assert corpus.groups().tolist() == [0, 0, 0, 1, 1, 2, 3]
