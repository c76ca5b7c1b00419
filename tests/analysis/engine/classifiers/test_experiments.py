import numpy as np
import pytest
from scipy import sparse
from sklearn.metrics import precision_recall_fscore_support

from analysis.engine.classifiers import splits
from analysis.engine.classifiers.experiments import Trial
from analysis.engine.classifiers.rocchio import Rocchio
from analysis.engine.classifiers.scores import class_scores, confusion
from topicsite.errors import InputError


@pytest.mark.parametrize("seed", range(5))
def test_scores_are_scikit_learns(seed):
    chance = np.random.default_rng(seed)
    gold, predicted = chance.integers(0, 4, 30), chance.integers(1, 5, 30)
    scores = class_scores(confusion(gold, predicted, 6))
    for mean in ("micro", "macro"):
        expected = precision_recall_fscore_support(gold, predicted, average=mean, zero_division=0)
        assert getattr(scores, mean) == pytest.approx(expected[:3])
    assert np.isnan(scores.per_class[5]).all()


@pytest.mark.parametrize("seed", range(10))
def test_no_split_divides_a_group(seed):
    chance = np.random.default_rng(seed)
    groups, labels = chance.integers(0, 300, 500) * 7, chance.integers(0, 4, 500)
    times = np.where(chance.random(500) < 0.1, np.nan, chance.random(500))
    for is_test in (splits.by_time(times, groups, 0.2), splits.at_random(labels, groups, 0.2, seed)):
        assert not set(groups[is_test]) & set(groups[~is_test])
        assert is_test.mean() == pytest.approx(0.2, abs=0.02)


def test_a_late_retweet_of_an_old_post_and_an_undated_post_train():
    times, groups = np.array([1, 2, 3, 4, 5, np.nan]), np.array([0, 1, 2, 3, 0, 4])
    assert np.flatnonzero(splits.by_time(times, groups, 0.3)).tolist() == [2, 3]


@pytest.mark.parametrize("time", [np.nan, 5.0])
def test_posts_with_no_different_times_cannot_be_split_by_time(time):
    with pytest.raises(InputError, match="Split at random"):
        splits.by_time(np.full(4, time), np.arange(4), 0.2)


def test_a_random_split_keeps_the_mix_and_gives_a_rare_label_both_sides():
    labels = np.repeat([0, 1, 2, 3], [100, 20, 2, 1])
    is_test = splits.at_random(labels, np.arange(len(labels)), 0.2)
    assert np.bincount(labels[is_test], minlength=4).tolist() == [20, 4, 1, 0]


def test_joined_groups_hold_together_what_either_does():
    found = splits.joined(np.array([0, 0, 1, 2]), np.array([0, 1, 1, 2]))
    assert found[0] == found[1] == found[2] != found[3]


@pytest.fixture
def changing():
    """Two labels that swap words half-way through the test period. The first is commoner in training."""
    gold = np.concatenate([np.tile([0, 0, 0, 1], 50), np.tile([0, 1], 50)])
    times = np.arange(300.0)
    texts = np.array(["rain", "bus"])[gold ^ (times >= 250)].tolist()
    return Trial(["a", "b"], gold, times >= 200, times), Rocchio().read(texts)


def test_time_slices_show_drift(changing):
    trial, reading = changing
    slices = trial.drift(trial.predict(Rocchio(), reading).places)
    assert [each["macro"][2] for each in slices] == [1] * 5 + [0] * 5
    assert {each["posts"] for each in slices} == {10}


def test_time_slices_are_weighted_to_the_training_mix(changing):
    trial, _ = changing
    assert [each["micro"][2] for each in trial.drift(np.zeros(100, int))] == pytest.approx([0.75] * 10)


def test_training_sets_grow_from_the_newest_posts():
    gold, times = np.tile([0, 1], 150), np.arange(300.0)
    texts = np.array(["rain", "bus"])[gold ^ (times < 150)].tolist()
    sizes = Trial(["a", "b"], gold, times >= 200, times).training_sizes(Rocchio(), Rocchio().read(texts))
    assert [each["posts"] for each in sizes] == list(range(20, 201, 20))
    assert [sizes[at]["first_slice"]["micro"][2] for at in (0, -1)] == [1, 0]


def test_vocabularies_come_from_the_training_side_alone():
    texts = ["rain", "bus", *["unseen word"] * 6]
    trial = Trial(["a", "b"], np.tile([0, 1], 4), np.arange(8) > 1, np.arange(8.0))
    assert [each["size"] for each in trial.vocabularies(Rocchio().read(texts))] == [2, 0, 0, 0]


def test_adding_pages_is_the_same_as_appending_their_text():
    links = sparse.csr_array(np.array([[1, 1], [0, 0]], np.float32))
    joined = Rocchio().read(["look", "bus", "heavy rain", "rain"]).with_pages(links)
    assert (joined.bag.counts != Rocchio().read(["look heavy rain rain", "bus"]).bag.counts).nnz == 0
