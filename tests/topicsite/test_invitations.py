"""One link for a class."""

import threading
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest
from django.core.management import call_command
from django.db import connection, connections
from django.db.migrations.executor import MigrationExecutor
from django.test import Client
from django.urls import reverse
from django.utils import timezone

from tests.topicsite.test_accounts import PASSWORD, invitation, join
from tests.topicsite.test_repeats import loaded, twin
from topicsite.projects import membership
from topicsite.projects.models import Invitation, Role, User, digest


def members_page(client, project):
    return client.get(reverse("members", args=[project.pk])).text


def test_a_link_is_for_one_person_and_a_week_unless_the_owner_says_otherwise(owner, project):
    invitation(owner, project, places="", days="")
    invitation(owner, project, places=30, days=2)
    soon = timezone.now() - timedelta(hours=1)
    made = [(each.places, (each.expires_at - soon).days) for each in Invitation.objects.order_by("pk")]
    assert made == [(1, 7), (30, 2)]


@pytest.mark.parametrize(
    ("form", "field"),
    [
        ({"places": 0}, "places"),
        ({"places": 501}, "places"),
        ({"days": 0}, "days"),
        ({"days": 91}, "days"),
        ({"places": 2, "role": Role.OWNER}, "places"),
    ],
)
def test_no_link_is_endless_or_makes_several_owners(owner, project, form, field):
    page = owner.post(reverse("members", args=[project.pk]), {"role": Role.CODER, **form})
    assert list(page.context["form"].errors) == [field]
    assert not Invitation.objects.exists()


def test_only_a_newcomer_takes_a_place_and_the_owner_sees_how_many_did(owner, coder, outsider, project):
    path, client = invitation(owner, project, Role.ANALYST, places=3), Client()
    form = {**loaded(client, path), "username": "ann", "password1": PASSWORD, "password2": PASSWORD}
    for clicker in (twin(client), client, coder, outsider, outsider):
        assert clicker.post(path, form).url == project.get_absolute_url()
    assert "already exists" in join(Client(), path, "ANN").text
    assert "2 of 3 places used, until" in members_page(owner, project)
    roles = dict(project.memberships.values_list("user__username", "role"))
    assert roles == {"owner": Role.OWNER, "coder": Role.CODER, "ann": Role.ANALYST, "outsider": Role.ANALYST}

    join(Client(), path, "bob")
    assert "All of its 3 places are taken" in join(Client(), path, "cy").text
    assert "3 of 3 places used. The link is full." in members_page(owner, project)
    assert client.get(path).url == project.get_absolute_url()


@pytest.mark.parametrize("why", ["is full", "has expired", "was withdrawn"])
def test_a_closed_link_says_why_to_a_whole_class_at_one_address(owner, project, client, why):
    path = invitation(owner, project, places=2)
    join(Client(), path, "ann")
    if why == "is full":
        join(Client(), path, "bob")
    elif why == "has expired":
        Invitation.objects.update(expires_at=timezone.now())
    else:
        owner.post(reverse("invitation_revoke", args=[project.pk, Invitation.objects.get().pk]))
        assert "places used" not in members_page(owner, project)
    assert all(f"<h1>This link {why}</h1>" in join(client, path, "late").text for _ in range(32))
    assert set(User.objects.filter(memberships__project=project, username__in=["ann", "late"])) == {
        User.objects.get(username="ann")
    }


@pytest.mark.django_db(transaction=True)
@pytest.mark.parametrize(("names", "joined"), [("abcdefgh", 3), ("aaaa", 1)])
def test_people_who_join_at_once_take_one_place_each_and_no_more_than_there_are(
    owner, member, project, monkeypatch, names, joined
):
    path, together = invitation(owner, project, places=3), threading.Barrier(len(names))
    accept = membership.accept

    def accept_when_all_have_seen_a_free_place(*arguments):
        together.wait(120)
        accept(*arguments)

    def press(client):
        try:
            return client.post(path)
        finally:
            connections.close_all()

    monkeypatch.setattr(membership, "accept", accept_when_all_have_seen_a_free_place)
    with ThreadPoolExecutor(len(names)) as pool:
        answers = list(pool.map(press, [member(name, None) for name in names]))
    assert Invitation.objects.get().used == project.memberships.count() - 1 == joined
    refused = [answer.text for answer in answers if answer.status_code != 302]
    assert len(refused) == len(set(names)) - joined
    assert all("This link is full" in page for page in refused)


@pytest.mark.django_db(transaction=True)
def test_a_link_of_the_first_release_still_admits_one_person(owner, project):
    try:
        earlier = MigrationExecutor(connection).migrate([("projects", "0001_initial")])
        earlier.apps.get_model("projects", "Invitation").objects.create(
            token_digest=digest("old"), project_id=project.pk, expires_at=timezone.now() + timedelta(days=1)
        )
    finally:
        call_command("migrate", verbosity=0)
    assert join(Client(), "/join/old/", "ann").url == project.get_absolute_url()
    assert "This link has been used" in join(Client(), "/join/old/", "bob").text
