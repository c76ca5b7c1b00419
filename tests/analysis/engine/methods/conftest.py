from functools import cache

import pytest

from analysis.engine.registry import METHODS, build
from tests.planted_posts import planted


@cache
def _fitted(name):
    return build(name, k=3, **({"encoder": "static"} if name == "fusion" else {})).fit(planted())


@pytest.fixture(params=METHODS)
def model(request):
    """Each method, fitted once to the planted posts. Do not change it."""
    return _fitted(request.param)


@pytest.fixture
def fusion():
    return _fitted("fusion")
