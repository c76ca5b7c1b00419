import json

import lxml.html
import pytest

from analysis.runs.models import Run
from tests.building import import_rows
from tests.party_posts import party_rows

STATIC = {"encoder": "static"}


@pytest.mark.parametrize("chosen", [STATIC, {"method": "tnmijf"}, {"method": "lda", "k": 7, "q": "wheat"}])
def test_a_launch_has_the_defaults_of_the_page(api, owner, parties, chosen):
    page = f"/datasets/{parties.pk}/runs/new/"
    [form] = lxml.html.fromstring(owner.get(page).text).xpath('//form[.//*[@name="method"]]')
    assert owner.post(page, dict(form.form_values()) | chosen).status_code == 302
    assert api.post(f"datasets/{parties.pk}/runs", chosen).status_code == 202
    by_api, by_page = parties.runs.values("method", "settings", "filter", "mask", "gold", "created_by")
    assert by_api == by_page


def test_a_launch_takes_settings_guides_and_the_studys_subject(api, parties):
    body = {"settings": {"seed": 3, "use_time": False}, "about_people": True, "guides": "Farms: wheat"}
    job = api.post(f"datasets/{parties.pk}/runs", STATIC | body | {"mask": ["#One", "two"]}).json()
    settings = api.get(f"datasets/{parties.pk}/runs/{job['run']}").json()["settings"]
    wanted = {"seed": 3, "use_time": False, "use_people": False, "guides": [["Farms", "wheat"]]}
    assert wanted.items() <= settings.items()
    assert Run.objects.get().mask == ["one", "two"]


def test_a_bad_launch_names_its_cause(api, parties):
    causes = {
        "k: ": {"k": 0},
        "400 topics need at least as many posts": {"k": 400},
        "topics: Extra inputs": {"topics": 5},
        "NMF has no “alpha”. It has: ": {"settings": {"alpha": 1}},
        "settings.seed: ": {"settings": {"seed": "x"}},
        "NMF takes no guides.": {"guides": "Farms"},
        "since: Enter a valid date": {"since": "soon"},
        "No post matches": {"q": "nosuchword"},
    }
    for cause, body in causes.items():
        refused = api.post(f"datasets/{parties.pk}/runs", {"method": "nmf"} | body)
        assert (refused.status_code, Run.objects.count()) == (400, 0)
        assert cause in refused.json()["error"]
    assert "The body is not JSON" in api.post(f"datasets/{parties.pk}/runs", "{").json()["error"]


def test_a_launch_that_is_retried_with_its_key_runs_once_and_can_be_cancelled(api, parties):
    runs = f"datasets/{parties.pk}/runs"
    assert api.post(runs, {"method": "nmf", "k": 400}, key="a").status_code == 400
    first, again = (api.post(runs, {"method": "nmf"}, key="a").json() for _ in "ab")
    assert (first["id"], Run.objects.count()) == (again["id"], 1)
    assert api.post(runs, {"method": "lda"}, key="a").status_code == 409
    assert api.get(f"{runs}/{first['run']}/topics").status_code == 409
    assert [api.post(f"jobs/{first['id']}/cancel").json()["state"] for _ in "ab"] == ["cancelled"] * 2

    second = api.post(runs, {"method": "nmf"}, key="b").json()
    assert [each["id"] for each in api.get(runs).json()] == [second["run"], first["run"]]
    assert [each["state"] for each in api.get(runs, before=second["run"]).json()] == ["cancelled"]


def test_continuing_goes_on_from_the_latest_run_and_does_nothing_twice(api, owner, project, parties, run):
    runs, later = f"datasets/{parties.pk}/runs", party_rows()[320:]
    address = f"{runs}/{run.pk}/continue"
    nothing_new = api.post(address)
    assert (nothing_new.status_code, nothing_new.json()["run"]) == (200, run.pk)

    import_rows(project, later[:80], parties)
    first, again = api.post(address, STATIC), api.post(address, STATIC)
    monday = api.done(first)["run"]
    assert again.json()["run"] == monday == api.post(address).json()["run"]
    owner.post(f"/{runs}/{monday}/organise/", {"name_0": "Named on Monday"})

    import_rows(project, later[80:], parties)
    tuesday = api.done(api.post(address, STATIC))["run"]
    assert api.get(f"{runs}/{tuesday}/topics").json()[0]["topic_name"] == "Named on Monday"
    assert {row["wave"] for row in api.rows(f"{runs}/{tuesday}/posts")} == {1, 2, 3}

    owner.post(f"/{runs}/{monday}/delete/")
    assert (api.post(address).json()["run"], parties.runs.count()) == (tuesday, 2)


def test_files_are_those_of_the_pages(api, owner, parties, run):
    for path in ("posts", f"runs/{run.pk}/posts", "gold/1/posts"):
        query = {"format": "jsonl", "q": "party:Green"}
        page = owner.get(f"/datasets/{parties.pk}/{path}/", query).getvalue().splitlines()
        assert api.rows(f"datasets/{parties.pk}/{path}", q="party:Green") == [
            json.loads(each) for each in page
        ]
        assert len(page) == 160
    assert "since: " in api.get(f"datasets/{parties.pk}/posts", format="csv", since="x").json()["error"]
