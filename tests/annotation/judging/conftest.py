import pytest

from tests.judging import make_study, numbered_posts


@pytest.fixture
def posts(project):
    return numbered_posts(project)


@pytest.fixture
def study(posts):
    """One story. Alpha lists the posts 0, 1 and 2, and Beta 2 and 3."""
    return make_study(posts)
