import pytest

from annotation.text.entities import hashtags, mentions, split_retweet, urls


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (".@Ana, @ben's and @ANA/@cai", ("ana", "ben", "cai")),
        ("write to ana@example.org or see https://m.example/@ben", ()),
        ("@ana@m.example and @ben.bsky.social.", ("ana@m.example", "ben.bsky.social")),
        ("こんにちは@anaさん", ("ana",)),
        ("cut short @an…", ()),
    ],
)
def test_mentions(text, expected):
    assert mentions(text) == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("#Café, #cafe\u0301 #2024vote", ("café", "2024vote")),
        ("#1 &#39; C#x https://a.example/#top #cu…", ()),
        ("#भारत ＃地震、#Σεισμός", ("भारत", "地震", "σεισμόσ")),
    ],
)
def test_hashtags(text, expected):
    assert hashtags(text) == expected


def test_links_lose_their_punctuation_and_cut_ones_are_left_out():
    text = "(https://a.example/x). https://b.example/A_(b) http://t.co/abc。次 https://t.c…"
    assert urls(text) == ("https://a.example/x", "https://b.example/A_(b)", "http://t.co/abc")


def test_only_a_leading_rt_is_a_retweet():
    assert split_retweet("RT @Ana: hello") == ("ana", "hello")
    assert split_retweet("So true RT @ana: hello") is None
