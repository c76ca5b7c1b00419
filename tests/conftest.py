import gc
import os

import pytest
from django.test import Client

from annotation.datasets.sample import sample_posts
from tests.building import import_rows
from topicsite.projects.membership import create_project
from topicsite.projects.models import Role, User
from topicsite.startup import loading


@pytest.fixture(autouse=True)
def _files_of_its_own(settings, tmp_path_factory):
    settings.MEDIA_ROOT = tmp_path_factory.mktemp("files")


@pytest.fixture
def project(db):
    return create_project(User.objects.create_user("owner"), "Study")


@pytest.fixture
def member(project):
    """Makes a signed-in client, with its `user`, that has a role in the project, or none."""

    def make(name, role):
        client = Client()
        client.user = User.objects.get_or_create(username=name)[0]
        if role:
            project.memberships.get_or_create(user=client.user, role=role)
        client.force_login(client.user)
        return client

    return make


@pytest.fixture
def owner(member):
    return member("owner", Role.OWNER)


@pytest.fixture
def analyst(member):
    return member("analyst", Role.ANALYST)


@pytest.fixture
def coder(member):
    return member("coder", Role.CODER)


@pytest.fixture
def outsider(member):
    return member("outsider", None)


@pytest.fixture
def dataset(project):
    """About 400 synthetic posts on six themes, with threads and gold set 1."""
    return import_rows(project, sample_posts(per_theme=40))


@pytest.hookimpl(wrapper=True)
def pytest_collection():
    with loading():
        collected = yield
    gc.set_threshold(100_000)  # as in the process that does jobs
    return collected


def pytest_collection_modifyitems(items):
    """The slow tests go first, so that the quick ones even out the workers' shares at the end."""
    for item in items:
        if item.path.parent.name in ("browser", "processes"):
            item.add_marker(pytest.mark.slow)
    items.sort(key=lambda item: not item.get_closest_marker("slow"))


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    """CI provides everything, so there a skip would be a test that silently never runs."""
    report = yield
    if report.skipped and os.environ.get("TOPICSITE_NO_SKIPS"):
        report.outcome = "failed"
        report.longrepr = f"Nothing may be skipped here. {report.longrepr[2]}"
    return report
