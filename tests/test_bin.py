"""Every route of the site, with each kind of thing in the bin."""

import io
import re
import zipfile
from functools import partial
from urllib.parse import urlsplit

import pytest
from django.apps import apps
from django.core.files.storage import default_storage
from django.db import transaction
from django.urls import resolve, reverse

from analysis.bundle.models import Form
from analysis.bundle.writing import write
from analysis.privacy.erasing import start_erasure
from analysis.runs.launching import launch_recut, launch_run
from analysis.runs.models import Run
from analysis.supervised.models import Classifier
from annotation.datasets import uploading
from annotation.datasets.models import Dataset, Upload
from annotation.formats import ReadOptions
from tests.building import import_file, work_off
from tests.in_process import LocalVisitor
from tests.whole_project import WholeProject, crawl, marked_up_posts, routes
from topicsite import files
from topicsite.deleting import jobs_of
from topicsite.jobs.models import Job, State
from topicsite.operations import integrity
from topicsite.projects.membership import first_account_path
from topicsite.projects.models import Project, Role
from topicsite.stored.registry import bins, tables

KINDS = {kind.name: stored for stored, kind in bins()}
# How an address names each kind, and the route that deletes it.
ADDRESSED = {
    "project": ("project_id", "bin_project"),
    "dataset": ("dataset_id", "bin_dataset"),
    "round": ("round_id", "bin_round"),
    "gold": ("number", "bin_gold"),
    "study": ("study_id", "bin_study"),
    "experiment": ("experiment_id", "bin_experiment"),
    "run": ("run_id", "bin_run"),
    "story": ("story_id", "bin_story"),
    "classifier": ("classifier_id", "bin_classifier"),
    "model-labels": ("labels_id", "bin_model-labels"),
    "linked-pages": ("pages_id", "bin_linked-pages"),
}
# No two of a group depend on each other, so one crawl of the pages that stay serves them all.
GROUPS = [
    ["project"],
    ["dataset"],
    ["round", "study", "run", "story", "classifier", "linked-pages"],
    ["gold", "experiment", "model-labels"],
]


class Walk:
    def __init__(self):
        self.owner = LocalVisitor().join(first_account_path(), "owner")
        self.whole = WholeProject(self.owner, marked_up_posts(), "posts.jsonl")
        self.owner.post(self.whole.dataset + "add/", files={"file": ("more.csv", b"text\nhello\n")})
        Dataset.objects.get().linked_pages.create(name="pages.csv")
        self.things = {name: kind.model._base_manager.earliest("pk") for name, kind in KINDS.items()}
        self.keys = {ADDRESSED[name][0]: thing.pk for name, thing in self.things.items()}
        self.keys |= {"number": self.things["gold"].number, "token": self.things["study"].token}
        self.keys |= {"level_id": self.things["classifier"].levels.get().pk}

    def address(self, route, **keys):
        keys = self.keys | keys
        return "/" + re.sub(r"<(?:\w+:)?(\w+)>", lambda name: str(keys.get(name[1], 1)), route)

    def statuses(self, url):
        """Of a GET and a POST."""
        if not url.startswith("/api/"):
            return {send(url).status_code for send in (self.owner.get, self.owner.post)}
        send = partial(self.owner.client.generic, headers={"Authorization": f"Bearer {self.whole.token}"})
        return {send("GET", url + "?format=csv").status_code, send("POST", url).status_code}

    def delete_url(self, name):
        urls = (self.address(route) for route, _ in routes() if route.endswith("delete/"))
        return next(url for url in urls if resolve(url).url_name == ADDRESSED[name][1])

    def addresses_of(self, name):
        """Of every route that names it, or anything that goes to the bin with it."""
        naming = {
            "project": r"<int:(project|dataset)_id>",
            "gold": r"(dataset_id>/gold|stories/gold|rerun)/<int:number>|<int:classifier_id>",
        }.get(name, f"<int:{ADDRESSED[name][0]}>")
        urls = [self.address(route) for route, _ in routes() if re.search(naming, route)]
        thing, inside = self.things[name], {"job_id": jobs_of(self.things[name])}
        if name == "dataset":
            inside["upload_id"] = thing.uploads.all()
        if name == "experiment":
            inside["run_id"] = Run.objects.filter(experiment=thing)[:1]
        for key, rows in inside.items():
            named = [route for route, _ in routes() if f":{key}>" in route]
            urls += [self.address(route, **{key: row.pk}) for row in rows for route in named]
        return urls

    def bundled(self):
        """How many rows of each model a new bundle has."""
        write(Project.objects.get(), Form.FULL, stream := io.BytesIO())
        with zipfile.ZipFile(stream) as bundle:
            return {stored.model: len(bundle.read(table.path).splitlines()) for stored, table in tables()}


def all_rows():
    of_any_visit = ("Session", "Submission", "Attempts", "Token")
    kept = (model for model in apps.get_models() if model.__name__ not in of_any_visit)
    return {model: list(model._base_manager.order_by("pk").values()) for model in kept}


def test_nothing_in_the_bin_is_read_or_changed_and_each_kind_is_restored_or_purged(db):
    walk = Walk()
    assert sorted(name for group in GROUPS for name in group) == sorted(KINDS)
    analyst = walk.owner.invite(walk.whole.project, "analyst", Role.ANALYST)
    assert {analyst.post(walk.delete_url(name)).status_code for name in KINDS} == {403}
    assert {walk.owner.get(walk.delete_url(name)).status_code for name in KINDS} == {200}
    bundled = walk.bundled()
    for group in GROUPS:
        with transaction.atomic():
            for name in group:
                assert "is in the bin" in walk.owner.post(walk.delete_url(name)).text, name
            assert_unreachable(walk, group)
            if group != ["project"]:
                now = walk.bundled()
                assert [name for name in group if now[KINDS[name].model] >= bundled[KINDS[name].model]] == []
                assert "experiment" not in group or now[Run] == 1
            transaction.set_rollback(True)

    for name, thing in walk.things.items():
        walk.owner.post(walk.delete_url(name))
        assert "is restored" in walk.owner.post(f"/bin/{name}/{thing.pk}/").text
    assert walk.bundled() == bundled

    for name in reversed(KINDS):
        thing = walk.things[name]
        walk.owner.post(walk.delete_url(name))
        walk.owner.post(f"/bin/{name}/{thing.pk}/", {"purge": ""})
        assert [job.error for job in work_off()] == [""], name
        assert not type(thing)._base_manager.filter(pk=thing.pk).exists()
        named = integrity.named_in_database(apps)
        assert integrity.faults(named) == {}
        assert [each for each in set(files.names_under("projects")) - named if "/uploads/" not in each] == []
    assert list(files.names_under("projects")) == []
    assert set(Job.objects.values_list("kind", flat=True)) == {"purge"}


def assert_unreachable(walk, group):
    for name in group:
        jobs_of(walk.things[name]).update(state=State.CANCELLED)  # so that Retry has something to do
    urls, before = [url for name in group for url in walk.addresses_of(name)], all_rows()
    assert len(urls) > 10
    sent = {url: walk.statuses(url) for url in urls}
    assert {url: codes for url, codes in sent.items() if 404 not in codes or codes - {404, 405}} == {}
    if {"project", "dataset", "study"} & set(group):
        judge = walk.owner.stranger()
        assert judge.post(walk.whole.link + "?PROLIFIC_PID=late", {"agrees": "on"}).status_code >= 400
    assert all_rows() == before

    # A link to it, from any page that stays, would lead nowhere.
    pages = crawl(walk.owner, ["/", "/bin/"], lambda url: not re.search(r"format=|exhibit=|download", url))
    assert [url for url, page in pages.values() if page.status_code not in (200, 405)] == []
    paths = [urlsplit(url).path for url in urls]
    assert [(url, path) for url, page in pages.values() for path in paths if f'"{path}"' in page.text] == []


@pytest.fixture
def run(dataset):
    launched = launch_run(dataset.current, None, "kmeans", {"k": 3})
    work_off()
    return Run.objects.get(pk=launched.pk)


def test_an_entry_names_its_project_and_waits_for_its_parent(owner, dataset, project):
    owner.post(reverse("bin_dataset", args=[dataset.pk]))
    owner.post(reverse("bin_project", args=[project.pk]))
    page = owner.post(f"/bin/dataset/{dataset.pk}/", follow=True).text
    assert "Of the project “Study”" in page
    assert "Restore the project “Study” first" in page
    assert "is restored" not in page
    owner.post(f"/bin/project/{project.pk}/")
    assert owner.get(dataset.get_absolute_url()).status_code == 404
    assert "is restored" in owner.post(f"/bin/dataset/{dataset.pk}/", follow=True).text


def test_a_gold_set_takes_its_classifiers_along_and_leaves_runs(owner, dataset, run):
    owner.post(reverse("classifier_new", args=[dataset.pk]), {"method": "rocchio", "gold": 1})
    work_off()
    url, gold = reverse("bin_gold", args=[dataset.pk, 1]), dataset.gold_sets.get()
    assert f"1 classifier (“{Classifier.objects.get()}”)" in owner.get(url).text
    owner.post(url)
    owner.post(f"/bin/gold/{gold.pk}/", {"purge": ""})
    work_off()
    assert not Classifier.objects.exists()
    assert owner.get(run.get_absolute_url()).status_code == 200


def test_a_job_that_was_queued_as_its_dataset_went_to_the_bin_does_nothing(owner, dataset, project):
    upload = import_file(project, b"", "more.csv", dataset)
    owner.post(reverse("bin_dataset", args=[dataset.pk]))
    uploading.start_import(Upload.objects.get(pk=upload.pk), "", ReadOptions())
    assert [job.state for job in work_off()] == [State.CANCELLED]


def test_an_erasure_reaches_into_the_bin_and_starts_no_job_there(owner, dataset, project, run):
    owner.post(reverse("classifier_new", args=[dataset.pk]), {"method": "rocchio", "gold": 1})
    work_off()
    owner.post(reverse("bin_run", args=[dataset.pk, run.pk]))
    owner.post(reverse("bin_gold", args=[dataset.pk, 1]))
    start_erasure(project, owner.user, dataset.posts.exclude(label="").earliest("pk"))
    assert [(job.kind, job.state) for job in work_off()] == [("erase", State.DONE)]
    assert Run.objects.get().post_count < run.post_count
    assert Classifier.objects.get().levels.get().model_file == ""
    assert integrity.faults(integrity.named_in_database(apps)) == {}


def test_a_run_is_not_cut_from_one_in_the_bin(owner, dataset, run):
    cut = launch_recut(run, 2, None)
    owner.post(reverse("bin_run", args=[dataset.pk, run.pk]))
    assert [job.error for job in work_off()] == ["The run that this one starts from has been deleted."]
    assert run.get_absolute_url() not in owner.get(cut.get_absolute_url()).text


def test_a_stored_bundle_is_withheld_while_part_of_it_is_in_the_bin(owner, dataset, project, run):
    def bundle():
        owner.post(reverse("bundle", args=[project.pk]), {"form": "full"})
        work_off()
        return project.bundles.latest("pk")

    def status(made):
        return owner.get(reverse("bundle_download", args=[project.pk, made.pk])).status_code

    earlier = bundle()
    owner.post(reverse("bin_run", args=[dataset.pk, run.pk]))
    later = bundle()
    assert (status(earlier), status(later)) == (403, 200)
    owner.post(f"/bin/run/{run.pk}/", {"purge": ""})
    work_off()
    assert (default_storage.exists(earlier.file), status(later)) == (False, 200)


def test_a_file_that_cannot_be_deleted_keeps_its_row_and_the_bin_says_so(owner, dataset, run, tmp_path):
    folder = files.local_path(run.folder)
    folder.symlink_to(folder.rename(tmp_path / "elsewhere"))  # which even root cannot remove as a tree
    owner.post(reverse("bin_run", args=[dataset.pk, run.pk]))
    owner.post(f"/bin/run/{run.pk}/", {"purge": ""})
    assert [job.state for job in work_off()] == [State.FAILED]
    assert Run.objects.filter(pk=run.pk).exists()
    assert f"{folder}: cannot be deleted" in owner.get("/bin/").text
