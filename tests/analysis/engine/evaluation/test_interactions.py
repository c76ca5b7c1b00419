from itertools import combinations

import numpy as np
import polars as pl
import pytest

from analysis.engine.evaluation.bursts import summed_bursts
from analysis.engine.evaluation.pairs import EDGES, GAPS, mention_pairs


def test_a_burst_worked_by_hand():
    bursts = summed_bursts(["ann"] * 34, np.repeat(np.arange(5) * 300, [4, 16, 10, 3, 1]))
    assert bursts.total.tolist() == [0, 4, 16, 10, 3, 1, 0]
    assert bursts.half_life == pytest.approx(300 * (1 + 2 / 7))


@pytest.mark.parametrize("half_life", [600, 1320])
def test_the_half_life_of_simulated_bursts_is_recovered(half_life):
    random = np.random.default_rng(0)
    starts = np.repeat(random.integers(10_000, size=60) * 300.0, 400)
    seconds = starts + random.exponential(half_life / np.log(2), len(starts))
    bursts = summed_bursts(np.repeat(np.arange(60), 400), seconds)
    assert bursts.half_life == pytest.approx(half_life, rel=0.15)


def test_a_steady_stream_and_stray_mentions_are_no_bursts():
    assert summed_bursts(np.arange(100), np.zeros(100)).count == 0
    steady = np.random.default_rng(0).uniform(0, 4 * 24 * 3600, 3000)
    assert summed_bursts(["ann"] * len(steady), steady).half_life is None
    assert summed_bursts(pl.Series([], dtype=pl.String), []).half_life is None


def test_pairs_are_counted_as_if_each_were_listed():
    random, names = np.random.default_rng(0), list("abcdef")
    rows = [
        {
            "second": int(10 ** random.uniform(0, 6.5)),
            "label": int(random.integers(3)),
            "author": str(random.choice([*names, ""])),
            "mentions": random.choice(names, random.integers(3), replace=False).tolist(),
        }
        for _ in range(120)
    ]
    expected = np.zeros((2, len(GAPS)), int)
    for a, b in combinations(rows, 2):
        shared = {a["author"], *a["mentions"]} & {b["author"], *b["mentions"]}
        links = len(shared & {*a["mentions"], *b["mentions"]})
        gap = np.searchsorted(EDGES, abs(a["second"] - b["second"]), side="right")
        expected[:, gap] += links, links * (a["label"] == b["label"])
    assert np.array(mention_pairs(pl.DataFrame(rows))).tolist() == expected.tolist()
