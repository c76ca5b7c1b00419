"""The sample holds what its description says was planted, and nothing else."""

import polars as pl

from annotation.datasets.sample import sample_rows
from topicsite import differences

POSTS = pl.DataFrame(sample_rows())


def test_the_districts_differ_on_weather_and_transport_alone():
    assert POSTS.select("author", "district").n_unique() == POSTS["author"].n_unique() == 400
    clear = differences(POSTS, POSTS["label"], by="district").filter(pl.col("adjusted_p") <= 0.05)
    assert dict(clear.select("label", pl.col("difference") > 0).rows()) == {
        "weather": True,
        "transport": False,
    }


def test_football_and_then_food_are_liked_more_and_a_retweet_has_no_likes():
    assert ((POSTS["likes"] == "") == (POSTS["retweet_of"] != "")).all()
    medians = POSTS.group_by("label").agg(pl.col("likes").cast(int, strict=False).median())
    likes = dict(medians.rows())
    assert likes.pop("football") > 1.3 * likes["food"]
    assert likes.pop("food") > 1.3 * max(likes.values())
