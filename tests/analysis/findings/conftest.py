import polars as pl
import pytest
from django.urls import reverse

from tests.analysis.supervised.test_outside import imported
from tests.building import import_rows
from tests.party_posts import party_rows


@pytest.fixture
def dataset(project):
    """Its gold set 1 has each post's true subject."""
    return import_rows(project, party_rows())


@pytest.fixture
def ask(owner, dataset):
    """Gives a page, with its `findings` by kind."""

    def get(page="findings", **query):
        response = owner.get(reverse(page, args=[dataset.pk]), query)
        assert response.status_code == 200
        response.answers = {each.kind: each for each, _ in response.context.get("answers") or ()}
        response.findings = {kind: each.finding for kind, each in response.answers.items()}
        return response

    return get


@pytest.fixture
def labelled(owner, dataset):
    """A model that misses half of the Greens' farming, and none of the Blues'."""
    posts = pl.DataFrame(party_rows()).with_row_index()
    is_missed = (pl.col("party") == "Green") & (pl.col("label") == "farming") & (pl.col("index") % 32 < 16)
    said = pl.when(is_missed).then(pl.lit("schools")).otherwise("label")
    return imported(owner, dataset, posts.select("id", label=said, confidence=0.75))
