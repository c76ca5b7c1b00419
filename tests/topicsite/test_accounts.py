import re
from datetime import timedelta

import pytest
from django.test import Client
from django.urls import reverse
from django.utils import timezone

from topicsite.projects.membership import first_account_path
from topicsite.projects.models import Invitation, Role, User

PASSWORD = "correct horse battery"


def join(client, path, name):
    return client.post(path, {"username": name, "password1": PASSWORD, "password2": PASSWORD})


def sign_in(name, password=PASSWORD):
    return Client().post(reverse("login"), {"username": name, "password": password}).status_code


def invitation(owner, project, role=Role.CODER, **more):
    page = owner.post(reverse("members", args=[project.pk]), {"role": role, **more}, follow=True)
    return re.search(r"/join/[\w-]+/", page.text)[0]


def test_the_first_link_makes_the_administrator_once(db, client):
    outdated, path = first_account_path(), first_account_path()
    assert join(client, outdated, "early").status_code == 404
    join(client, path, "first")
    assert join(Client(), path, "second").status_code == 404
    assert list(User.objects.values_list("username", "is_superuser")) == [("first", True)]
    assert first_account_path() is None


def test_an_invitation_gives_its_role_once_and_no_more(owner, project, client):
    path = invitation(owner, project, Role.ANALYST)
    assert join(client, path, "newcomer").url == project.get_absolute_url()
    assert project.memberships.get(user__username="newcomer", user__is_superuser=False).role == Role.ANALYST
    assert join(Client(), path, "another").status_code == 404


def test_an_account_joins_a_second_project_and_a_member_does_not_use_the_link_up(owner, outsider, project):
    path = invitation(owner, project)
    owner.post(path)
    outsider.post(path)
    assert dict(project.memberships.values_list("user__username", "role")) == {
        "owner": Role.OWNER,
        "outsider": Role.CODER,
    }


def test_an_expired_or_withdrawn_invitation_is_dead(owner, project, client):
    expired = invitation(owner, project)
    Invitation.objects.update(expires_at=timezone.now() - timedelta(seconds=1))
    withdrawn = invitation(owner, project)
    owner.post(reverse("invitation_revoke", args=[project.pk, Invitation.objects.latest("pk").pk]))
    assert [client.get(path).status_code for path in (expired, withdrawn)] == [404, 404]


def test_only_an_owner_invites(analyst, project):
    assert analyst.post(reverse("members", args=[project.pk]), {"role": Role.OWNER}).status_code == 403


def test_a_loopback_link_says_that_it_works_here_only(owner, project, settings):
    def page():
        return owner.post(reverse("members", args=[project.pk]), {"role": Role.CODER}, follow=True).text

    settings.PUBLIC_URL = "http://127.0.0.1:8000"
    assert "this computer only" in page()
    settings.PUBLIC_URL = "https://topics.example.org"
    assert "https://topics.example.org/join/" in page()
    assert "this computer only" not in page()


@pytest.mark.parametrize("change", [{"remove": ""}, {"role": Role.CODER}])
def test_the_last_owner_stays(owner, project, change):
    owner.post(reverse("member_change", args=[project.pk, project.memberships.get().pk]), change)
    assert project.memberships.get().role == Role.OWNER


def test_a_removed_owners_links_die_with_their_membership(owner, member, project):
    second = member("second", Role.OWNER)
    path = invitation(second, project, Role.OWNER)
    owner.post(reverse("member_change", args=[project.pk, second.user.memberships.get().pk]), {"remove": ""})
    assert second.post(path).status_code == 404


def test_names_differ_by_more_than_case_and_sign_in_in_any(owner, project, client):
    assert "already exists" in join(client, invitation(owner, project), "OWNER").text
    join(client, invitation(owner, project), "Newcomer")
    assert sign_in("newcomer") == 302


def test_wrong_passwords_are_rate_limited_and_right_ones_are_not(db):
    User.objects.create_user("someone", password=PASSWORD)
    assert {sign_in("someone") for _ in range(12)} == {302}
    assert [sign_in("Someone", "wrong") for _ in range(11)] == [200] * 10 + [429]


def test_guessing_links_is_rate_limited(db, client):
    assert [client.get(reverse("join", args=[f"guess{i}"])).status_code for i in range(31)][-2:] == [404, 429]


def test_a_password_can_be_changed(db, client):
    client.force_login(User.objects.create_user("someone", password="the old one"))
    client.post(
        reverse("password_change"),
        {"old_password": "the old one", "new_password1": PASSWORD, "new_password2": PASSWORD},
    )
    assert (sign_in("someone", "the old one"), sign_in("someone")) == (200, 302)


def test_the_administrators_reset_link_sets_a_password_once(owner, coder, client):
    User.objects.filter(pk=owner.user.pk).update(is_superuser=True)
    path = re.search(r"/reset/[\w/-]+/", owner.post(reverse("accounts"), {"username": "coder"}).text)[0]
    client.post(client.get(path).url, {"new_password1": PASSWORD, "new_password2": PASSWORD})
    assert sign_in("coder") == 302
    assert "no longer works" in Client().get(path).text
