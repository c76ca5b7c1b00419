import pytest

from analysis.runs.launching import launch_run
from tests.api_client import Caller
from tests.building import import_rows, work_off
from tests.party_posts import party_rows


@pytest.fixture
def api(project):
    return Caller(project.memberships.get(user__username="owner"))


@pytest.fixture
def parties(project):
    return import_rows(project, party_rows()[:320])


@pytest.fixture
def run(parties):
    launched = launch_run(parties.current, None, "kmeans", {"k": 4})
    work_off()
    return parties.runs.get(pk=launched.pk)
