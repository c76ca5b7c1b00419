import json
from dataclasses import replace
from datetime import timedelta
from string import ascii_lowercase

import numpy as np
import pytest

from analysis.engine.metrics import score
from analysis.engine.registry import build
from analysis.engine.result import STABLE
from annotation.formats.record import Post
from tests.fusion_posts import CHATTER, START, SUBJECTS, labels, on_subjects, wording
from tests.shared_data import shared
from topicsite.errors import InputError


def fit(posts, k=3, **settings):
    return build("fusion", k=k, encoder="static", **settings).fit(posts).result_


def nmi(posts, result):
    return score(labels(posts), result.topics)["nmi"]


def with_everything():
    """Posts with threads, regular authors and periods."""
    rng = np.random.default_rng(1)
    posts = [replace(post, author=f"{post.label}{i % 4}") for i, post in enumerate(on_subjects(days_apart=9))]
    return posts + [
        replace(
            post, id=f"re-{post.id}", reply_to=post.id, text=wording(rng, f"{SUBJECTS[post.label]} {CHATTER}")
        )
        for post in posts[::2]
    ]


def test_text_alone_gives_the_subjects():
    posts = on_subjects()
    result = fit([post.text for post in posts])
    assert nmi(posts, result) == pytest.approx(1)
    assert result.details["evidence"] == {"content": 1, "conversation": 0, "people": 0, "time": 0}


@pytest.mark.parametrize("count", [2, 3, 5])
def test_it_picks_k_when_none_is_given(count):
    result = fit(on_subjects(list(SUBJECTS)[:count]), k=None)
    assert len(result.theme_names) == count <= len(result.terms) == result.details["k"] < 2 * count
    assert result.details["k_was_chosen"]


@pytest.mark.parametrize("k", [2, 7, 40, 100])
def test_it_gives_exactly_k_topics(k):
    assert set(fit(on_subjects(), k).topics) == set(range(k))


def test_row_order_and_threads_change_nothing():
    posts = with_everything()
    order = np.random.default_rng(0).permutation(len(posts))
    first, second = fit(posts, 6, n_jobs=1), fit([posts[i] for i in order], 6, n_jobs=3)
    assert np.array_equal(first.topics[order], second.topics)
    assert np.array_equal(first.confidence[order], second.confidence)


def test_copies_and_retweets_get_the_topic_of_their_original():
    posts = on_subjects()
    posts += [
        Post("copy", f"RT @someone: {posts[0].text.upper()} https://t.co/x"),
        Post("retweet", SUBJECTS["cooking"], retweet_of=posts[0].id),
        Post("bare", "", retweet_of=posts[0].id),
    ]
    topics = fit(posts, 30, use_conversation=False).topics
    assert set(topics[-3:]) == {topics[0]}


def test_replies_that_say_nothing_follow_their_thread():
    rng = np.random.default_rng(0)
    posts = on_subjects()
    for root in posts[::4]:
        for i, words in enumerate([SUBJECTS[root.label]] * 2 + [CHATTER] * 3):
            posts.append(Post(f"{root.id}-{i}", wording(rng, words), reply_to=root.id, label=root.label))
    assert nmi(posts, fit(posts)) > 0.9 > 0.7 > nmi(posts, fit(posts, use_conversation=False))


def test_time_places_vague_posts_when_subjects_have_their_own_periods():
    rng = np.random.default_rng(0)
    posts = on_subjects(each=150, days_apart=5)
    posts[::3] = [
        replace(post, text=f"{wording(rng, CHATTER, 3)} {post.text.split()[0]}") for post in posts[::3]
    ]
    posts[::15] = [replace(post, text=wording(rng, CHATTER)) for post in posts[::15]]
    assert nmi(posts, fit(posts)) > nmi(posts, fit(posts, use_time=False)) + 0.1


def test_time_earns_no_trust_when_subjects_share_a_period():
    assert fit(on_subjects(each=100)).details["trust"]["time"] < 0.01


def test_people_are_trusted_only_when_they_keep_to_a_subject():
    posts = on_subjects(each=100)
    loyal = [replace(post, author=f"{post.label}{i % 10}") for i, post in enumerate(posts)]
    roaming = [replace(post, author=f"user{i % 30}") for i, post in enumerate(posts)]
    assert fit(loyal).details["trust"]["people"] > 0.8
    assert fit(roaming).details["trust"]["people"] < 0.05


def forum():
    """Threads whose people keep to one subject, though they mostly chat."""
    rng = np.random.default_rng(2)
    return [
        replace(
            post,
            author=f"{post.label}{rng.integers(12)}",
            reply_to=f"{post.label}-0-{i % 120 // 6 * 6}" if i % 6 else "",
            text=f"{wording(rng, CHATTER, 6)} {wording(rng, SUBJECTS[post.label], 1)}",
        )
        for i, post in enumerate(on_subjects(each=120))
    ]


def test_people_count_for_more_where_they_link_threads():
    with_threads, without = (fit(forum(), use_conversation=on).details["trust"] for on in (True, False))
    assert with_threads["people"] > 0.5 > without["people"]


def test_a_post_with_no_word_follows_its_author():
    posts = [replace(post, author=f"{post.label}{i % 4}") for i, post in enumerate(on_subjects())]
    posts += [
        Post(name, f"https://t.co/{name}", author=f"{name}0", label=name) for name in set(labels(posts))
    ]
    assert nmi(posts, fit(posts)) == pytest.approx(1)


@pytest.mark.parametrize(
    ("kind", "blank"),
    [("time", {"created_at": None}), ("people", {"author": ""}), ("conversation", {"reply_to": ""})],
)
def test_evidence_that_is_switched_off_leaves_no_trace(kind, blank):
    posts = with_everything()
    assert fit(posts).details["evidence"][kind] > 0
    off, absent = fit(posts, 8, **{f"use_{kind}": False}), fit([replace(post, **blank) for post in posts], 8)
    assert score(off.topics, absent.topics)["ari"] == 1
    assert np.array_equal(off.confidence, absent.confidence)
    assert off.details["evidence"][kind] == off.details["trust"][kind] == 0


def test_with_content_off_no_encoder_is_needed():
    posts = with_everything()
    result = build("fusion", k=3, encoder="nobody/nothing", use_content=False).fit(posts).result_
    assert nmi(posts, result) > 0.9
    assert result.details["evidence"]["content"] == 0


def test_an_excluded_word_is_hidden_from_the_encoder_too():
    posts = on_subjects()
    tagged = [replace(post, text=post.text + " #ZebraCrossing" * (i % 2)) for i, post in enumerate(posts)]
    tagged = [
        replace(post, text=post.text + " #GiraffeNecked" * (1 - i % 2)) for i, post in enumerate(tagged)
    ]
    result = fit(tagged, exclude=("#zebracrossing", "#giraffenecked"))
    assert result.confidence == pytest.approx(fit(posts).confidence, abs=1e-3)


def test_confidence_is_low_between_subjects_and_nil_with_no_evidence():
    pairs = zip(SUBJECTS["weather"].split(), SUBJECTS["football"].split(), strict=True)
    result = fit([*on_subjects(), *(Post(one, f"{one} {other}") for one, other in pairs), Post("empty", "")])
    assert (
        result.confidence[-1] == 0 < result.confidence[120:-1].mean() < 0.9 < result.confidence[:120].mean()
    )
    assert result.topics[-1] == -1


def test_a_default_run_has_topics_within_themes():
    rng, posts = np.random.default_rng(0), []
    for name in ("weather", "football", "cooking"):
        words = SUBJECTS[name].split()
        for part in (0, 1):
            own, common = " ".join(words[4 * part : 4 * part + 4]), " ".join(words[8:])
            texts = {f"{wording(rng, own, 3)} {wording(rng, common, 2)}" for _ in range(40)}
            posts += [Post(text, text, label=f"{name} {part}") for text in sorted(texts)]
    result = fit(posts, None)
    assert score(labels(posts), result.topics)["purity"] > 0.95
    assert score([label.split()[0] for label in labels(posts)], result.post_themes)["nmi"] == pytest.approx(1)


def test_strays_stay_unassigned_unless_k_is_given_or_they_are_placed():
    strays = ["My violin lesson was cancelled", "Ancient pottery found in a cave", "The printer jammed again"]
    texts = [post.text for post in on_subjects()] + strays
    for result in (fit(texts, None), fit(texts, strays="leave")):
        assert np.flatnonzero(result.topics < 0).tolist() == [120, 121, 122]
    assert fit(texts).topics.min() == fit([*texts, ""], None, strays="place").topics.min() == 0


def test_real_subjects_are_stable_and_arbitrary_parts_of_them_are_not():
    # Posts of a subject differ by nonsense alone: parts that shared a word would be found again.
    noise = np.random.default_rng(0).choice(list(ascii_lowercase), (300, 4, 6))
    texts = [
        " ".join([SUBJECTS[post.label], *map("".join, words)])
        for post, words in zip(on_subjects(each=100), noise, strict=True)
    ]
    real, arbitrary = ([each.stability for each in fit(texts, k).trust] for k in (3, 15))
    assert np.mean(arbitrary) < STABLE < 0.9 < min(real)


def test_a_topic_says_if_it_is_mostly_one_author_or_one_text():
    posts = [replace(post, author="ann") if post.label == "weather" else post for post in on_subjects()]
    posts += [replace(posts[-1], id=str(number), author=str(number)) for number in range(60)]
    result = fit(posts, use_people=False)
    cautions = [result.trust[result.topics[post]].cautions for post in (0, 40, 80)]
    assert cautions == [["mostly one author"], [], ["mostly one text"]]


@pytest.mark.parametrize("k", [None, 3])
def test_a_flood_of_one_text_keeps_its_words_and_a_topic_of_its_own(k):
    ferry = ["The ferry to the island is late again", "Late ferry, long queue at the pier"]
    ferry += ["Ferry cancelled, waiting at the pier"]
    garden = ["Seed swap at the library garden", "Tomato seeds for the library garden swap"]
    garden += ["Garden club swaps seeds on Saturday"]
    result = fit(ferry + garden + ["Claim your free voucher prize now"] * 20, k)
    assert score(list("aaabbb" + "c" * 20), result.topics)["nmi"] == pytest.approx(1)
    assert "voucher" in result.names[0]


def test_the_result_is_plain_arrays_and_json():
    result = fit(with_everything())
    assert json.loads(json.dumps(result.details, allow_nan=False)) == result.details
    assert sum(result.details["evidence"].values()) == pytest.approx(1)
    assert all(array.dtype.kind in "if" for array in result.arrays.values())


def test_any_tiny_input_gives_k_topics_or_a_clear_error():
    assert sum(map(tiny_input_is_fitted, range(36))) > 18


def tiny_input_is_fitted(seed):
    rng = np.random.default_rng(seed)
    texts = ["", "the", "😀", "http://a.b", "rain", "rain storm", "storm rain", "goal", "a late goal", "地震"]
    n = int(rng.integers(2, 12))
    posts = [
        Post(
            str(i),
            str(rng.choice(texts)),
            created_at=START + timedelta(days=int(rng.integers(2))) if rng.random() < 0.6 else None,
            author=str(rng.choice(["", "ann", "bob"])),
            reply_to=str(rng.choice(["", "", "0", "1", "gone"])),
        )
        for i in range(n)
    ]
    k = [None, 2, 3][seed % 3]
    switches = {f"use_{kind}": rng.random() < 0.8 for kind in ("content", "conversation", "people", "time")}
    try:
        result = fit(posts, k, **switches)
    except InputError as error:
        assert "at least" in str(error) or "nothing to go on" in str(error)  # noqa: PT017
        return False
    assert set(result.topics) - {-1} == set(range(k or result.details["k"]))
    assert ((result.confidence >= 0) & (result.confidence <= 1)).all()
    return True


def test_copies_do_not_count_towards_k():
    with pytest.raises(InputError, match="3 different posts"):
        fit(["rain", "RT @a: rain", "goal", "Goal"])


def test_all_evidence_off_is_refused():
    with pytest.raises(InputError, match="switched off"):
        fit(on_subjects(), use_content=False, use_conversation=False, use_people=False, use_time=False)


@pytest.mark.parametrize(("name", "least"), [("trec_mb2014", 0.95), ("sanders_masked", 0.75)])
def test_real_corpora_keep_their_scores(name, least):
    import polars as pl

    table = pl.read_csv(shared(f"corpora/{name}.csv"), infer_schema=False)
    assert score(table["label"].to_list(), fit(table, table["label"].n_unique()).topics)["nmi"] > least


@pytest.mark.parametrize(("name", "counts"), [("politicians", range(12, 26)), ("agnews", range(3, 8))])
def test_one_field_has_many_themes_and_a_few_broad_ones_stay_whole(name, counts):
    import polars as pl

    texts = pl.read_csv(shared(f"corpora/{name}.csv.gz"), infer_schema=False)["text"].gather_every(4)
    assert len(fit(texts.to_list(), None).theme_names) in counts
