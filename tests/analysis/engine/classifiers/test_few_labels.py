import numpy as np
import pytest

from analysis import Linear, Rocchio, suggest
from analysis.engine.classifiers import surroundings
from analysis.engine.classifiers.base import unit
from annotation.datasets.sample import sample_rows
from annotation.formats import Post
from topicsite.errors import InputError

ROWS = sample_rows(per_theme=60)
TEXTS, LABELS = [row["text"] for row in ROWS], np.array([row["label"] for row in ROWS])
NAMES = sorted(set(LABELS.tolist()))
CODES = np.unique(LABELS, return_inverse=True)[1].astype(str)


@pytest.fixture(scope="module")
def reading():
    return Linear("static").read(TEXTS)


def only(rows, labels=LABELS):
    return [label if row in set(rows) else None for row, label in enumerate(labels.tolist())]


def test_unlabelled_posts_teach_it_more_than_the_labelled_alone(reading):
    few = np.unique(CODES, return_index=True)[1]
    alone = Linear("static", calibrate=False).fit(reading.take(few), CODES[few])
    together = Linear("static", calibrate=False).fit(reading, only(few, CODES))
    assert together.score(reading, CODES) > alone.score(reading, CODES) + 0.05


def test_it_labels_from_definitions_and_examples_alone(reading):
    about = {
        code: [name, TEXTS[list(CODES).index(code)]]
        for code, name in zip(np.unique(CODES), NAMES, strict=True)
    }
    model = Linear("static", names=about).fit(reading)
    assert model.score(reading, CODES) > 0.8
    assert Linear("static", names=list(about)).fit(reading).score(reading, CODES) < 0.6


def test_labels_overrule_names_that_mislead(reading):
    swapped = np.array(NAMES)[(CODES.astype(int) + 1) % len(NAMES)]
    model = Linear("static", names=NAMES).fit(reading, only(range(0, len(TEXTS), 4), swapped))
    assert model.score(reading, swapped) > 0.8


def test_a_reply_is_read_with_its_thread():
    replies = [Post(f"re{n}", f"so true {n}", reply_to=str(n // 2 * 2)) for n in range(0, len(TEXTS), 6)]
    by_label = np.argsort(LABELS, kind="stable").tolist()
    posts = [
        Post(str(n), TEXTS[row], reply_to=str(n // 6 * 6) if n % 6 else "") for n, row in enumerate(by_label)
    ]
    labels = LABELS[by_label]
    model = Linear("static").fit(
        posts + replies, only(range(0, len(posts), 9), labels) + [None] * len(replies)
    )
    assert np.mean(model.predict(posts + replies)[len(posts) :] == labels[::6]) > 0.85


def test_the_order_of_the_posts_changes_no_label():
    labels = only(range(0, len(TEXTS), 12))
    forward = Linear("static", calibrate=False).fit(TEXTS, labels)
    assert Linear("static", calibrate=False).fit(TEXTS[::-1], labels[::-1]).predict(TEXTS) == forward.predict(
        TEXTS
    )


def test_many_posts_are_sampled_and_every_labelled_one_is_kept(monkeypatch):
    monkeypatch.setattr(surroundings, "MOST_POSTS", 150)
    reading, labels = Linear("static").read(TEXTS), only(range(0, len(TEXTS), 8))
    assert Linear("static").fit(reading, labels).score(reading, LABELS) > 0.8
    assert 150 < len(reading.memo["pool"].rows) < 150 + len(TEXTS) // 8
    assert len(set(suggest(reading, 200, labels, encoder="static"))) == 200


def test_a_model_stored_by_the_first_release_gives_the_same_scores(reading):
    """It has no thread's likeness, and its vectors had no word vectors beside them."""
    model = Linear("static").fit(reading, LABELS)
    arrays = model.to_arrays()
    del arrays["thread_likeness"]
    wider = reading.take(np.arange(len(reading)))
    vars(wider)["vectors"] = np.hstack([wider.vectors, 0.58 * unit(wider.vectors[:, :7])])
    restored = Linear("static").restore(arrays).prediction(wider)
    assert restored.shares == pytest.approx(model.prediction(reading).shares, abs=1e-4)


def test_rocchio_passes_over_unlabelled_posts():
    half = Rocchio("V0").fit(TEXTS[::2], LABELS[::2]).predict(TEXTS)
    assert Rocchio("V0").fit(TEXTS, only(range(0, len(TEXTS), 2))).predict(TEXTS) == half


def test_small_batches_cover_the_subjects_and_repeat_no_text(reading):
    chosen = []
    for _ in range(4):
        chosen += suggest(reading, 3, only(chosen), encoder="static")
    assert set(LABELS[chosen]) == set(NAMES)
    chosen += suggest(reading, 20, only(chosen), encoder="static")
    chosen += suggest(reading, 20, only(chosen), NAMES, encoder="static")
    assert len(set(reading.copies[chosen])) == len(chosen) == 52


def test_later_suggestions_are_those_it_doubts_and_a_seed_repeats_them(reading):
    labels = only(range(0, len(TEXTS), 8))
    chosen = suggest(reading, 10, labels, encoder="static")
    confidence = Linear("static").fit(reading, labels).prediction(reading).confidence
    assert confidence[chosen].mean() < np.median(confidence)
    assert chosen == suggest(TEXTS, 10, labels, encoder="static")


@pytest.mark.parametrize(
    ("posts", "n", "options", "expected"),
    [
        (["a storm", "", "a goal"], 2, {}, {0, 2}),
        (["a storm", "", "a goal"], 9, {"among": [False, True, True]}, {1, 2}),
        (["a storm", "a goal"], 2, {"labels": ["a", "b"]}, set()),
        (["", "?!", "..."], 0, {}, set()),
        ([], 3, {}, set()),
    ],
)
def test_suggestions_run_out_quietly(posts, n, options, expected):
    assert set(suggest(posts, n, encoder="static", **options)) == expected


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"n": -1}, "whole number"),
        ({"n": 1, "labels": ["a"]}, "2 posts, but 1 labels"),
        ({"n": 1, "names": "a, b"}, "list of labels"),
        ({"n": 1, "names": {"a": 3}}, "texts for its definition"),
        ({"n": 1, "among": [True]}, "each of the 2 posts"),
    ],
)
def test_bad_requests_are_refused_by_their_cause(options, cause):
    with pytest.raises(InputError, match=cause):
        suggest(["a storm", "a goal"], encoder="static", **options)
