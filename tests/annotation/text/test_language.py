import csv

import pytest

from annotation.text.language import detect_languages, language_code, language_name
from tests.shared_data import shared


def test_short_posts_get_their_language_or_none():
    texts = {
        "@ana what do you think of it?": "en",
        "Mañana vamos a la playa con toda la familia #TheWeekend": "es",
        "Καλημέρα σε όλους": "el",
        "今日はいい天気ですね\x1b\uffff": "ja",
        "@ana https://t.co/abc 😀": "",
        "": "",
    }
    assert detect_languages(list(texts)) == list(texts.values())


@pytest.mark.parametrize(
    ("value", "code"),
    [("en-GB", "en"), ("iw", "he"), ("Spanish", "es"), ("und", ""), ("qme", ""), ("Unknown", "")],
)
def test_a_sources_language_becomes_a_code(value, code):
    assert language_code(value) == code


def test_languages_have_names():
    assert [language_name(code) for code in ("el", "")] == ["Greek", "Unknown"]


def test_real_posts_are_mostly_right_and_seldom_wrong():
    with shared("corpora/four_languages.csv").open(encoding="utf-8", newline="") as stream:
        rows = list(csv.DictReader(stream))
    found = detect_languages([row["text"] for row in rows])
    right = sum(code == row["lang"] for code, row in zip(found, rows, strict=True))
    assert right / len(rows) > 0.99
    assert (len(rows) - right - found.count("")) / len(rows) < 0.005
