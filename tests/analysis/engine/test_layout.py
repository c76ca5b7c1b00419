import numpy as np
import pytest
from scipy.spatial import KDTree

from analysis.engine import layout
from analysis.engine.layout import lay_out


def codes_around(centres, groups, rng):
    return np.rint(20 * centres[groups] + rng.normal(0, 8, (len(groups), 128))).astype(np.int8)


def neighbours(points):
    return KDTree(points).query(points, 6)[1][:, 1:]


@pytest.mark.parametrize("anchors", [1000, 150])
def test_a_topic_with_two_subjects_shows_both_with_or_without_a_sample(anchors, monkeypatch):
    monkeypatch.setattr(layout, "_ANCHORS", anchors)
    rng = np.random.default_rng(0)
    subjects = np.repeat(np.arange(6), 70)
    codes, none = codes_around(rng.normal(size=(6, 128)), subjects, rng), np.full(420, -1)
    points = lay_out(codes, subjects // 2, none, threads=1)
    assert (subjects[neighbours(points)] == subjects[:, None]).mean() > 0.95
    assert np.array_equal(points, lay_out(codes, subjects // 2, none, threads=2))


def test_similar_topics_are_neighbours():
    rng = np.random.default_rng(0)
    centres = 0.8 * np.tile(rng.normal(size=(5, 128)), (2, 1)) + 0.6 * rng.normal(size=(10, 128))
    topics = np.repeat(np.arange(10), 40)
    points = lay_out(codes_around(centres, topics, rng), topics, np.full(400, -1))
    middles = points.reshape(10, 40, 2).mean(axis=1)
    assert neighbours(middles)[:, 0].tolist() == [5, 6, 7, 8, 9, 0, 1, 2, 3, 4]


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(("count", "value", "topic"), [(1, 0, -1), (2, 9, 0), (50, 0, 0), (50, 9, -1)])
def test_posts_with_no_words_or_the_same_words_get_points(count, value, topic):
    points = lay_out(np.full((count, 128), value, np.int8), np.full(count, topic), np.full(count, -1))
    assert len(np.unique(points, axis=0)) == count
