import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from annotation.text.stems import LANGUAGES, stem, stop_words
from annotation.text.terms import common_terms, count_terms
from tests.shared_data import shared


@pytest.mark.parametrize(
    ("text", "language", "words"),
    [
        ("RT @ann_b: The #Sydney FLOODS in Sydney!! :-) 😀 ok", "en", "#sydney floods sydney"),
        ("see https://t.co/abc, www.x.org/news pic.twitter.com/q1 &amp; me@mail.org", "en", "see"),
        ("Obama’s people don’t, it's @ann@mastodon.social @bo.bsky.social", "en", "obama people"),
        ("𝐁𝐑𝐄𝐀𝐊𝐈𝐍𝐆 ｎｅｗｓ❤️today", "en", "breaking news today"),
        ("El trabajo que buscan los jóvenes", "es", "trabajo buscan jóvenes"),
        ("Είναι η κυβέρνηση ΚΑΙ οι εκλογές απο χθες", "el", "κυβέρνηση εκλογές χθες"),
        ("東京で地震がありました。ニュースです", "ja", "東京 地震 ニュース"),
        ("我们在北京学习人工智能", "zh", "北京 学习 人工 智能"),
        ("भारत में बाढ़", "hi", "भारत बाढ़"),
        ("مُحَمَّد", "ar", "مُحَمَّد"),
        ("ฝนตกหนักมากที่กรุงเทพมหานคร", "th", "ฝน ตกหนัก กรุงเทพมหานคร"),
        ("政府緊急会見", "ja", "政府 緊急 会見"),
        ("서울 지진", "ko", "서울 지진"),
        ("İSTANBUL için", "tr", "istanbul"),
    ],
)
def test_a_text_yields_its_real_words(text, language, words):
    assert sorted(count_terms([text], language).words) == sorted(words.split())


@pytest.mark.parametrize("quick", [False, True])
def test_inflections_are_one_term_known_by_its_commonest_word(quick):
    terms = count_terms(["flooding floods", "floods #floods #flooding"], quick=quick)
    assert terms.words == ["#flooding", "#floods", "floods"]
    assert terms.counts.toarray().tolist() == [[0, 0, 2], [1, 1, 1]]


def test_each_text_follows_its_own_language():
    terms = count_terms(["the war", "es war Krieg", "niños", "niño"], ["en", "de", "es", "es"])
    assert terms.counts.sum(axis=1).tolist() == [1, 1, 1, 1]
    assert terms.words == ["krieg", "niño", "war"]


def test_a_name_is_one_term_in_every_language():
    assert count_terms(["Obama", "Obama"], ["en", "es"]).counts.toarray().tolist() == [[1], [1]]


def test_a_text_of_unknown_language_follows_the_rest():
    assert count_terms(["lluvia", "porque lluvias"], ["es", ""]).words == ["lluvia"]


def test_long_runs_of_thai_share_terms():
    counts = count_terms(["วันนี้น้ำท่วมกรุงเทพ", "ข่าวน้ำท่วมเชียงใหม่"], "th").counts
    assert (counts @ counts.T)[0, 1] > 0


@pytest.mark.parametrize("language", LANGUAGES)
def test_every_offered_language_has_stop_words_or_a_stemmer(language):
    inflected = ["raamatutele", "किताबहरू", "књигама", "புத்தகங்கள்", "קינדער"]
    assert stop_words(language) or stem(inflected, language) != inflected


def test_a_word_in_most_posts_is_a_keyword_unless_the_posts_are_few():
    texts = [f"#debate half{number % 2}" for number in range(30)]
    assert common_terms(texts) == {"#debate": 1}
    assert common_terms(texts[:5]) == {}


def test_a_flood_of_one_text_makes_no_keywords_even_if_each_copy_has_a_code():
    flood = [f"Claim your voucher code{number}x" for number in range(30)]
    assert common_terms([*flood, "Late ferry", "Ferry cancelled", "Garden seeds", "Seeds to swap"]) == {}


@settings(max_examples=40, deadline=None, derandomize=True)
@given(st.lists(st.text(st.characters(codec="utf-8") | st.sampled_from("ab #@"))))
def test_any_texts_give_the_same_terms_in_any_order(texts):
    forwards, backwards = count_terms(texts), count_terms(texts[::-1])
    assert forwards.words == backwards.words
    assert (forwards.counts.toarray() == backwards.counts.toarray()[::-1]).all()


def test_nearly_every_real_post_in_four_languages_has_terms():
    posts = pl.read_csv(shared("corpora/four_languages.csv"))
    lengths = count_terms(posts["text"].to_list(), posts["lang"].to_list()).counts.sum(axis=1)
    shares = posts.with_columns(enough=lengths >= 2).group_by("lang").agg(pl.col("enough").mean())
    assert shares["enough"].min() > 0.9
