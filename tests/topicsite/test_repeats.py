"""A form that is sent twice is acted on once."""

import os
import re
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from copy import deepcopy
from datetime import timedelta

import pytest
from django.conf import settings
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import connection
from django.db.models import F
from django.test import Client
from django.urls import reverse

from annotation.datasets import uploading
from tests.live_site import PASSWORD
from topicsite.jobs import lifecycle
from topicsite.jobs.kinds import hooks
from topicsite.jobs.models import State
from topicsite.projects import membership
from topicsite.projects.models import Invitation, Project, Role, User
from topicsite.repeats.locks import locked
from topicsite.repeats.models import Submission


def loaded(client, path="/"):
    """The hidden field of a freshly loaded page's forms."""
    page = client.get(path).text
    return {"csrfmiddlewaretoken": re.search(r'name="csrfmiddlewaretoken" value="(\w+)"', page)[1]}


def twin(client):
    """The same browser as it is now, which will not see the answers that the other gets."""
    other = Client()
    other.cookies = deepcopy(client.cookies)
    return other


def made():
    return Project.objects.filter(name="New").count()


def pass_time(**span):
    Submission.objects.update(expires_at=F("expires_at") - timedelta(**span))


def test_a_repeat_gets_the_first_redirect_and_a_fresh_page_makes_another(owner):
    form = {**loaded(owner), "name": "New"}
    first = owner.post("/", form)
    assert (owner.post("/", form).url, made()) == (first.url, 1)
    assert owner.post("/", {**loaded(owner), "name": "New"}).url != first.url
    pass_time(hours=1)
    assert (owner.post("/", form).url, made()) == (first.url, 2)


def test_a_refused_form_can_be_corrected_and_an_accepted_one_changed(owner):
    page = loaded(owner)
    assert [owner.post("/", {**page, "name": ""}).status_code for _ in range(2)] == [200, 200]
    for description in ("one", "another"):
        owner.post("/", {**page, "name": "New", "description": description})
    assert made() == 2


def test_a_form_that_crashed_can_be_sent_again(owner, monkeypatch):
    form = {**loaded(owner), "name": "New"}
    with monkeypatch.context() as patch:
        patch.setattr(membership, "create_project", lambda *_, **__: 1 / 0)
        with pytest.raises(ZeroDivisionError):
            owner.post("/", form)
    assert (owner.post("/", form).status_code, made()) == (302, 1)


def test_a_killed_process_leaves_no_lock_behind(db):
    holding = (
        "import sys, django; django.setup(); from django.db import connection;"
        "connection.settings_dict['NAME'] = sys.argv[1]; from topicsite.repeats.locks import locked\n"
        "with locked('ab' * 32): print(flush=True); input()"
    )
    command = [sys.executable, "-c", holding, str(connection.settings_dict["NAME"])]
    environment = {**os.environ, "DJANGO_SETTINGS_MODULE": "topicsite.settings"}
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=environment) as holder:
        assert holder.stdout.readline()
        killed = threading.Event()
        threading.Timer(0.3, lambda: (killed.set(), holder.kill())).start()
        with locked("ab" * 32):
            assert killed.is_set()


@pytest.mark.django_db(transaction=True)
def test_uploads_sent_at_once_are_stored_once_and_whole(owner, project, monkeypatch):
    receive, page = uploading.receive, loaded(owner)
    monkeypatch.setattr(uploading, "receive", lambda *given: time.sleep(0.3) or receive(*given))

    def upload(content):
        try:
            form = {**page, "file": SimpleUploadedFile("posts.csv", content)}
            answer = twin(owner).post(
                f"/projects/{project.pk}/uploads/", form, headers={"HX-Request": "true"}
            )
            return answer["HX-Redirect"]
        finally:
            connection.close()

    with ThreadPoolExecutor(4) as pool:
        assert len(set(pool.map(upload, [b"text\nfirst\n"] * 4))) == 1
        pool.submit(upload, b"text\nother\n").result()
    stored = [each.paths()[0].read_bytes() for each in project.uploads.order_by("pk")]
    assert stored == [b"text\nfirst\n", b"text\nother\n"]


def test_buttons_that_undo_each_other_work_again_from_one_page(owner, coder, project):
    page, member = loaded(owner), coder.user.memberships.get()
    for role in (Role.ANALYST, Role.CODER, Role.ANALYST):
        owner.post(reverse("member_change", args=[project.pk, member.pk]), {**page, "role": role})
        assert coder.user.memberships.get().role == role

    job = lifecycle.submit("purge", project, owner.user, "A job")
    for action, state in [("cancel", State.CANCELLED), ("retry", State.QUEUED)] * 2:
        owner.post(reverse(f"job_{action}", args=[project.pk, job.pk]), page)
        assert project.jobs.get().state == state


def test_a_button_that_made_nothing_works_again_after_someone_else_undid_it(owner, project):
    page, job = loaded(owner), lifecycle.submit("purge", project, owner.user, "A job")
    for _ in range(2):
        owner.post(reverse("job_cancel", args=[project.pk, job.pk]), page)
        assert lifecycle.retry(project.jobs.all()) == 1
        pass_time(seconds=10)


def test_a_double_click_on_joining_signs_the_newcomer_in(project, client):
    link = Invitation.objects.issue(project=project)
    form = {**loaded(client, link), "username": "newcomer", "password1": PASSWORD, "password2": PASSWORD}
    before = client.cookies[settings.CSRF_COOKIE_NAME].value
    twin(client).post(link, form)
    assert client.post(link, form, follow=True).context["membership"].user.username == "newcomer"
    assert client.cookies[settings.CSRF_COOKIE_NAME].value != before
    assert User.objects.count() == 2


def test_an_invitation_is_made_once_shown_once_and_stored_nowhere(owner, analyst, project):
    members = reverse("members", args=[project.pk])
    form = {**loaded(owner, members), "role": Role.CODER}
    pages = [owner.post(members, form, follow=True).text for _ in range(2)]
    (secret,) = {re.search(r"/join/([\w-]+)/", page)[1] for page in pages}
    assert Invitation.objects.count() == 1
    assert secret not in owner.get(members).text
    assert secret.encode() not in bytes.fromhex(Submission.objects.get().sealed_answer)
    assert analyst.post(members, form).status_code == 403


def test_a_removed_member_cannot_rejoin_with_a_spare_link(owner, coder, project, client):
    spare = Invitation.objects.issue(project=project, invited_by=owner.user)
    removal = reverse("member_change", args=[project.pk, coder.user.memberships.get().pk])
    assert "Withdrew 1 open invitation," in owner.post(removal, {"remove": ""}, follow=True).text
    assert (coder.post(spare).status_code, client.get(spare).status_code) == (404, 404)


def test_answers_are_forgotten_after_a_day(owner):
    owner.post("/", {**loaded(owner), "name": "New"})
    kept = []
    for _ in range(2):
        pass_time(hours=13)
        for chore in hooks("chores"):
            chore()
        kept.append(Submission.objects.count())
    assert kept == [1, 0]
