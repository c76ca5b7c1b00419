import numpy as np
import pytest
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from analysis.engine.graph.communities import collapsed, leiden
from analysis.engine.metrics import score


def planted(seed, inside, outside):
    rng = np.random.default_rng(seed)
    blocks = np.repeat(np.arange(6), 40)
    links = np.triu(rng.random((240, 240)) < np.where(blocks[:, None] == blocks, inside, outside), 1)
    return sparse.csr_array((links | links.T).astype(np.float32)), blocks, rng


def modularity(graph, labels):
    shares = collapsed(graph, labels).toarray() / graph.sum()
    return shares.trace() - (shares.sum(axis=0) ** 2).sum()


@pytest.mark.parametrize("seed", range(3))
def test_planted_communities_are_found(seed):
    graph, blocks, rng = planted(seed, 0.4, 0.02)
    assert score(blocks, leiden(graph, 1, rng))["ari"] == 1


@pytest.mark.parametrize("seed", range(3))
def test_a_second_pass_loses_no_modularity_and_communities_are_connected(seed):
    graph, _, rng = planted(seed, 0.06, 0.02)
    first = leiden(graph, 1, rng)
    second = leiden(graph, 1, rng, first)
    assert modularity(graph, second) >= modularity(graph, first) - 1e-6
    assert all(connected_components(graph[second == c][:, second == c])[0] == 1 for c in set(second))


def test_a_higher_resolution_gives_more_communities():
    graph, _, rng = planted(0, 0.4, 0.02)
    assert leiden(graph, 0.05, rng).max() < leiden(graph, 1, rng).max() < leiden(graph, 20, rng).max()


def test_a_large_graph_collapses_in_pieces_to_the_same(monkeypatch):
    graph, blocks, _ = planted(0, 0.3, 0.05)
    monkeypatch.setattr("analysis.engine.graph.communities._LINKS_AT_ONCE", 300)
    members = np.eye(6)[blocks]
    np.testing.assert_array_equal(collapsed(graph, blocks).toarray(), members.T @ graph.toarray() @ members)
