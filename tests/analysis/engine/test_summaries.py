import numpy as np
import polars as pl
import pytest

from analysis.engine.corpus import as_corpus
from analysis.engine.features import features_of
from analysis.engine.summaries import SELECTORS, sample, selectors, split_stories, summarise
from topicsite.errors import InputError

FLOOD = ["river", "flood", "bridge", "rescue", "boats", "rain", "evacuate", "levee"]
MATCH = ["goal", "striker", "penalty", "keeper", "referee", "league", "corner", "coach"]
FILLER = [f"{a}{b}{c}x" for a in "bcdfghklm" for b in "aeiou" for c in "bdgkmnprt"]


def about(words, count, seed=0):
    random = np.random.default_rng(seed)
    return [
        " ".join([*random.choice(words, 3, replace=False), *random.choice(FILLER, 4)]) for _ in range(count)
    ]


@pytest.mark.parametrize("selector", ["centroid", "consensus"])
def test_strays_stay_out_of_a_summary(selector):
    chosen = summarise(about(FLOOD, 60) + about(FILLER, 60, seed=1), 5, selector)
    assert len(set(chosen)) == 5
    assert max(chosen) < 60


@pytest.mark.parametrize("threshold", [0.1, 0.3])
def test_the_centroid_selector_follows_the_paper(threshold):
    corpus = as_corpus(about(FLOOD, 80))
    vectors = features_of(corpus, keep_common=True).tfidf.toarray()
    expected = []
    for post in np.argsort(-vectors @ vectors.mean(axis=0)):
        if all(vectors[post] @ vectors[taken] < threshold for taken in expected):
            expected.append(post)
    assert summarise(corpus, 10, "centroid", threshold) == expected[:10]


@pytest.mark.parametrize("selector", SELECTORS)
@pytest.mark.parametrize("seed", range(3))
def test_retweets_and_near_copies_never_fill_a_summary(selector, seed):
    original = "Flood waters close the harbour bridge while rescue boats search northern suburbs"
    texts = [f"RT @news: {original}"] * 20 + [
        f"RT @news: {original[:50]}…",
        f"{original.upper()} wow",
        original,
    ]
    chosen = summarise([*texts, "Schools reopen on Monday", ""], 10, selector, threshold=1, seed=seed)
    assert sorted(chosen) in ([21, 23], [22, 23])


@pytest.mark.parametrize("selector", SELECTORS)
def test_retweets_of_one_post_count_once_whatever_their_text(selector):
    posts = pl.DataFrame(
        {"id": ["1", "2", "3"], "text": ["cats", "dogs", "fish"], "retweet_of": ["3", "3", ""]}
    )
    assert summarise(posts, 3, selector) == [2]


def test_a_flood_of_copies_does_not_let_strays_in():
    texts = about(FLOOD, 60) + ["RT @shop: cheap watches discount today"] * 100 + about(FILLER, 30, seed=1)
    assert sum(post < 60 for post in summarise(texts, 5)) >= 4


@pytest.mark.parametrize("selector", SELECTORS)
@pytest.mark.parametrize(
    ("texts", "count"), [([], 0), (["", " "], 0), (["😀", "😀", "the"], 2), (["alone"], 1)]
)
def test_posts_without_terms_are_no_error(selector, texts, count):
    assert len(summarise(texts, 10, selector)) == count


def test_the_random_baseline_hangs_on_its_seed():
    corpus = as_corpus(about(FLOOD, 60))
    first, again, other = (summarise(corpus, 10, "random", seed=seed) for seed in (1, 1, 2))
    assert first == again != other


@pytest.mark.parametrize("form", [list, as_corpus, lambda texts: pl.DataFrame({"text": texts})])
def test_a_large_topic_has_the_summary_of_its_sample(monkeypatch, form):
    monkeypatch.setattr(selectors, "SAMPLE_SIZE", 50)
    texts = about(FLOOD, 300)
    rows = sample(len(texts))
    assert len(rows) == 50
    assert summarise(form(texts)) == [rows[i] for i in summarise([texts[row] for row in rows])]


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        ({"n": 0}, "from 1 to"),
        ({"threshold": 45}, "cosine"),
        ({"selector": "best"}, "“best”"),
        ({"seed": -1}, "seed"),
    ],
)
def test_bad_settings_are_refused(given, cause):
    with pytest.raises(InputError, match=cause):
        summarise(["text"], **given)


def test_a_topic_splits_into_its_stories_and_not_by_its_keyword():
    texts = [f"#sydney {text}" for text in about(FLOOD, 40) + about(MATCH, 25, seed=1)]
    flood, match = split_stories(texts, 2)
    assert (flood.positions, match.positions) == (list(range(40)), list(range(40, 65)))
    assert match.lead in match.positions
    assert set(match.terms[:3]) < set(MATCH)


def test_every_post_is_in_one_story_when_their_number_is_left_open():
    stories = split_stories(about(FLOOD, 40) + about(MATCH, 25, seed=1))
    assert len(stories) > 1
    assert sorted(post for story in stories for post in story.positions) == list(range(65))


def test_too_few_posts_for_the_stories_asked_is_a_clear_error():
    with pytest.raises(InputError, match="only 2"):
        split_stories(["one post", "another post"], 3)
