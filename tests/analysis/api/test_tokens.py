import io
import re
import secrets
import subprocess
import sys
import zipfile

from django.apps import apps
from django.test import Client
from django.urls import reverse

from analysis.api.models import Token
from analysis.bundle.models import Form
from analysis.bundle.writing import write
from tests.api_client import Caller
from topicsite.projects.membership import change_role
from topicsite.projects.models import Role, User, digest

SECRET = r"topicsite_[0-9a-f]{48}"


def test_a_token_is_shown_once_and_kept_in_no_row_or_bundle(owner, project):
    page = f"/projects/{project.pk}/tokens/"
    form = {"name": "Daily", "csrfmiddlewaretoken": secrets.token_hex(32)}
    owner.post(page, form)
    secret = re.search(SECRET, owner.post(page, form, follow=True).text)[0]
    assert Token.objects.count() == 1
    assert not re.search(SECRET, owner.get(page).text)

    answer = Client().get("/api/v1/project", headers={"Authorization": f"Bearer {secret}"})
    assert (answer.json()["user"], answer.json()["role"]) == ("owner", "owner")
    assert "no-store" in answer["Cache-Control"]
    assert "Never" not in owner.get(page).text

    rows = str([list(model._base_manager.values()) for model in apps.get_models()])
    assert digest(secret) in rows
    assert secret not in rows
    assert secret.encode().hex() not in rows
    write(project, Form.FULL, stream := io.BytesIO())
    with zipfile.ZipFile(stream) as bundle:
        assert not any(digest(secret).encode() in bundle.read(name) for name in bundle.namelist())


def test_a_token_has_the_rights_that_its_person_has_now(analyst, project):
    member = project.memberships.get(user=analyst.user)
    api = Caller(member)
    change_role(member, Role.CODER)
    assert api.get("project").status_code == 403
    assert "needs the analyst role" in api.get("project").json()["error"]
    change_role(member, Role.ANALYST)
    assert api.get("project").status_code == 200

    User.objects.filter(pk=analyst.user.pk).update(is_active=False)
    assert api.get("project").status_code == 401
    User.objects.update(is_active=True)

    change_role(member, None)
    project.memberships.create(user=analyst.user, role=Role.ANALYST)
    assert api.get("project").status_code == 401


def test_a_project_in_the_bin_is_closed_to_its_tokens(api, owner, project):
    owner.post(reverse("bin_project", args=[project.pk]))
    assert (api.get("project").status_code, api.get("jobs").status_code) == (404, 404)
    assert api.get("project").json()["error"] == "The token's project is in the bin."


def test_people_revoke_their_own_tokens_and_owners_anyones(api, analyst, owner, project):
    theirs = Caller(project.memberships.get(user=analyst.user))
    owners, analysts = (f"/projects/{project.pk}/tokens/{each.pk}/" for each in Token.objects.order_by("pk"))
    assert owners not in analyst.get(f"/projects/{project.pk}/tokens/").text
    assert analyst.post(owners).status_code == 404
    owner.post(analysts)
    assert (api.get("project").status_code, theirs.get("project").status_code) == (200, 401)


def test_what_django_refuses_is_json_too(api):
    refusals = [api.get("nothing"), api.post("project"), api.get("project%00"), api.post("jobs/1/cancel")]
    assert [each.status_code for each in refusals] == [404, 405, 400, 404]
    causes = ["No endpoint", "that method", "malformed", "no such job"]
    assert all(cause in each.json()["error"] for cause, each in zip(causes, refusals, strict=True))


def test_a_worker_starts_without_the_api_library():
    program = (
        "import sys, topicsite.cli, topicsite.startup; topicsite.startup.start_django();"
        "from topicsite.jobs.worker import app; app.loader.import_default_modules();"
        "print('topicsite.jobs.lifecycle' in sys.modules, 'ninja' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", program], text=True).split() == ["True", "False"]
