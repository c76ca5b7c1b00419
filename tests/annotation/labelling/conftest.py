import pytest

from tests.labelling import new_round


@pytest.fixture
def round_(owner, coder, dataset):
    """Twenty posts, each for the owner and the coder."""
    return new_round(owner, dataset, [owner, coder])
