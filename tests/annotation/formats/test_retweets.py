from datetime import UTC, datetime

import pytest

from annotation.formats.retweets import match_retweets

ORIGINAL = "Bridge & tunnel closed until noon, says @city #traffic https://t.co/abc"


def at(hour):
    return datetime(2020, 1, 1, hour, tzinfo=UTC)


@pytest.mark.parametrize(
    "retweet",
    [
        f"RT @Ana: {ORIGINAL}",
        "RT @ana: Bridge &amp; tunnel closed until noon, says @city #traffic https://t.co/other",
        "RT @ana: Bridge & tunnel clo…",
        "RT @ana: Bridge & tunnel closed until ...",
        "RT @ana: Bridge & tunnel closed until noon, says @city #traffic htt…",
        "RT @ana: Bridge & tunnel closed until noon, says @city #traffic https://t.c…",
    ],
)
def test_a_retweet_finds_its_original(retweet):
    assert match_retweets([(2, "ben", retweet, at(2))], [(1, "ANA", ORIGINAL, at(1))]) == {2: 1}


@pytest.mark.parametrize(
    "candidates",
    [
        [(1, "cai", ORIGINAL, at(1))],
        [(1, "ana", ORIGINAL, at(3))],
        [(1, "ana", ORIGINAL, at(1)), (3, "ana", "Bridge & tunnel closed for good", at(1))],
    ],
)
def test_a_doubtful_original_makes_no_link(candidates):
    assert match_retweets([(2, "ben", "RT @ana: Bridge & tunnel closed…", at(2))], candidates) == {}


def test_of_repeated_originals_the_latest_before_counts():
    candidates = [(hour, "ana", ORIGINAL, at(hour)) for hour in (1, 2, 5)]
    assert match_retweets([(9, "ben", f"RT @ana: {ORIGINAL}", at(3))], candidates) == {9: 2}


def test_a_tables_retweet_gains_the_link_and_entities_but_keeps_its_text(read):
    (retweet, _), _ = read(f"id;author;text\n2;ben;RT @ana: Bridge & tunnel clo…\n1;ana;{ORIGINAL}\n")
    assert (retweet.retweet_of, retweet.text) == ("1", "RT @ana: Bridge & tunnel clo…")
    assert (retweet.mentions, retweet.hashtags) == (("ana", "city"), ("traffic",))
