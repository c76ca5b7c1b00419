import numpy as np
import pytest
from scipy import sparse

from analysis.engine.graph.content import TERM_SHARE, Content
from analysis.engine.graph.neighbours import nearest


def clustered(n):
    rng = np.random.default_rng(0)
    vectors = rng.normal(size=(50, 24))[rng.integers(50, size=n)] + 0.7 * rng.normal(size=(n, 24))
    counts = sparse.random_array((n, 3000), density=0.002, rng=rng, format="csr", dtype=np.float32)
    return Content.of(vectors.astype(np.float32), counts)


def similarities(content, rows):
    terms = (content.terms[rows] @ content.terms.T).toarray()
    scores = (1 - TERM_SHARE) * content.vectors[rows] @ content.vectors.T + TERM_SHARE * terms
    scores[np.arange(len(rows)), rows] = -1
    return scores


def test_small_corpora_get_their_exact_neighbours():
    content = clustered(300)
    found, scores = nearest(content, 7, np.random.default_rng(0)), similarities(content, np.arange(300))
    assert found.similarity == pytest.approx(-np.sort(-scores)[:, :7], abs=1e-5)
    assert found.similarity == pytest.approx(np.take_along_axis(scores, found.rows, 1), abs=1e-5)


@pytest.mark.parametrize("cells_tried", [1200, 20])
def test_large_corpora_get_nearly_all_of_them_on_any_number_of_threads(cells_tried, monkeypatch):
    monkeypatch.setattr("analysis.engine.graph.neighbours._CELLS_TRIED", cells_tried)
    monkeypatch.setattr("analysis.engine.graph.neighbours._CELLS_A_LANDMARK", 1)
    content = clustered(12_000)
    found, again = (nearest(content, 10, np.random.default_rng(0), threads=threads) for threads in (1, 3))
    assert np.array_equal(found.rows, again.rows)
    exact = np.argsort(-similarities(content, np.arange(200)))[:, :10]
    assert (found.rows[:200, :, None] == exact[:, None]).any(axis=2).mean() > 0.9


def test_posts_kept_apart_are_never_neighbours():
    apart = np.arange(300, dtype=np.int32) % 3
    found = nearest(clustered(300), 5, np.random.default_rng(0), apart=apart)
    assert (apart[found.rows] != apart[:, None]).all()
