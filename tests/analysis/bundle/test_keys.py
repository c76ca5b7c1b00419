import random

import numpy as np
import pytest

from analysis.bundle.keys import UNKNOWN, Keys


@pytest.mark.parametrize("seed", range(20))
def test_keys_answer_as_a_dict_does_in_whatever_order_ids_come(seed):
    rng, keys, expected = random.Random(seed), Keys(), {}
    ids = sorted(rng.sample(range(-20, 200), 60))
    cut = rng.choice([0, 30, 60])
    ids[cut:] = rng.sample(ids[cut:], 60 - cut)
    for start in range(0, 60, 7):
        some = ids[start : start + 7]
        new = range(1000 + start, 1000 + start + len(some))
        assert keys.add(some, new) is None
        expected.update(zip(some, new, strict=True))
    asked = np.arange(-30, 210)
    assert dict(keys) == expected
    assert keys.of(asked).tolist() == [expected.get(old, UNKNOWN) for old in asked.tolist()]
    assert not keys.of(asked + 0.5).any()
    assert keys.add([500, rng.choice(ids)], [1, 2]) == 1


@pytest.mark.parametrize("bad", [None, "7", 7.5, [7], 5])
def test_an_id_that_is_no_number_or_comes_twice_is_found(bad):
    assert Keys().add([4, 5, bad], [1, 2, 3]) == 2
