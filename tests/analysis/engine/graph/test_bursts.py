import numpy as np
import pytest

from analysis.engine.graph.bursts import bursts
from analysis.engine.graph.content import to_unit_length

TOPICS, EACH, WIDTH = 40, 50, 200
AXES = np.eye(WIDTH, dtype=np.float32)


def found(extra, turn, ordinary=10, is_brief=None, thread=1):
    """A wave has `ordinary` posts of each old topic, and `extra` more that turn away from the first."""
    rng = np.random.default_rng(0)
    topics = np.r_[np.repeat(range(TOPICS), EACH), np.repeat(range(TOPICS), ordinary), np.zeros(extra, int)]
    vectors = AXES[topics] + rng.normal(0, 0.08, (len(topics), WIDTH)).astype(np.float32)
    vectors[len(topics) - extra :] += turn * AXES[-1]
    old, new = np.split(np.arange(len(topics)), [TOPICS * EACH])
    times = rng.random(len(topics))
    times[len(topics) - extra :] *= 0.01 if is_brief else 1
    voices = np.arange(len(topics))
    voices[len(topics) - extra :] = len(topics) + np.arange(extra) // thread
    times = None if is_brief is None else times
    groups = bursts(to_unit_length(vectors), topics, voices, times, old, new, topics[new])
    return np.split(groups, [len(new) - extra])


def test_a_burst_beside_an_old_topic_is_found_and_the_rest_of_the_wave_is_not():
    ordinary, extra = found(60, turn=0.9)
    assert (extra == 0).mean() > 0.9
    assert (ordinary >= 0).sum() <= 2


@pytest.mark.parametrize("extra", [0, 60, 600])
@pytest.mark.parametrize("is_brief", [None, True])
def test_more_of_an_old_subject_is_no_burst_however_much_more(extra, is_brief):
    assert (np.concatenate(found(extra, turn=0, is_brief=is_brief)) == -1).all()


def test_a_few_long_conversations_are_no_burst():
    assert (found(60, turn=0.9, thread=20)[1] == -1).all()


def test_a_long_wave_shows_a_small_subject_only_if_it_is_brief():
    assert (found(40, turn=0.9, ordinary=60, is_brief=False)[1] == -1).all()
    assert (found(40, turn=0.9, ordinary=60, is_brief=True)[1] == 0).mean() > 0.9
