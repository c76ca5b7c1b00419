"""Bundles from elsewhere: format-1.zip, which is synthetic and must never be made again, and damaged ones."""

import hashlib
import io
import json
import subprocess
import sys
import zipfile
from datetime import UTC, datetime
from pathlib import Path

import numpy as np
import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.urls import reverse

from analysis.bundle import format
from analysis.bundle.models import BundleImport
from analysis.privacy.erasing import start_erasure
from analysis.runs.launching import launch_assignment, launch_recut, launch_run
from analysis.runs.models import Run
from analysis.runs.scoring import scores_of
from annotation.datasets import cell_files
from annotation.datasets.models import Dataset, Errand, Post
from tests.building import import_rows, work_off
from tests.marked_project import bundle_of, members_of
from topicsite import files
from topicsite.projects.models import Project, User
from topicsite.stored.registry import rows_of, tables

FORMAT_1 = Path(__file__).with_name("format-1.zip").read_bytes()


def packed(members, rehash=True, folder=""):
    manifest = json.loads(members["manifest.json"])
    if rehash:
        manifest["sha256"] = {name: hashlib.sha256(members[name]).hexdigest() for name in manifest["sha256"]}
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in (members | {"manifest.json": json.dumps(manifest)}).items():
            archive.writestr(folder + name, content)
    return stream.getvalue()


def edited(table, bundle=FORMAT_1, **changes):
    """The bundle with the first row of a table, or its manifest, changed."""
    members = members_of(bundle)
    name = table if table in members else f"tables/{table}.jsonl"
    first, *rest = [members[name]] if table in members else members[name].splitlines(keepends=True)
    members[name] = json.dumps(json.loads(first) | changes).encode() + b"\n" + b"".join(rest)
    return packed(members)


def send(client, bundle):
    """The page that the upload ends on."""
    response = client.post(reverse("bundle_import"), {"file": SimpleUploadedFile("b.zip", bundle)})
    work_off()
    return client.get(response.url, follow=True).text if response.status_code == 302 else response.text


def test_format_1_is_read_whole_and_its_scores_follow_from_its_files(outsider):
    assert "The bundle is imported" in send(outsider, FORMAT_1)
    project = outsider.user.memberships.get().project
    counts = json.loads(members_of(FORMAT_1)["manifest.json"])["rows"]
    assert {table.name: stored.rows(project).count() for stored, table in tables()}.items() >= counts.items()
    run = rows_of(Run, project).first()
    stored = run.scores.get(gold__number=1)
    run.scores.all().delete()
    assert scores_of([run], stored.gold)[run.pk].values == pytest.approx(stored.values)
    assert User.objects.count() == 2
    assert not project.coders.exclude(user=None).exists()


def test_a_fusion_run_of_format_1_opens_is_cut_again_and_takes_new_posts(outsider):
    send(outsider, FORMAT_1)
    runs = rows_of(Run, outsider.user.memberships.get().project)
    run = runs.filter(method="fusion", origin="fit").order_by("pk").first()
    other = import_rows(run.dataset.project, [{"id": "new", "text": "The storm floods a road"}])
    assert "revision 1" in outsider.get(run.get_absolute_url()).text
    assert outsider.get(reverse("run_new", args=[run.dataset_id]), {"like": run.pk}).status_code == 200
    launch_recut(run, 4, outsider.user)
    launch_assignment(run, other.current, outsider.user, {}, encoder="static", download=False)
    for job in work_off():
        assert job.is_done, job.error
        assert job.run.topics.first().terms
        assert outsider.get(job.run.get_absolute_url()).status_code == 200
    assert run.derived.filter(topic_count=4).exists()


def test_one_that_was_unpacked_and_packed_again_in_its_folder_is_read(outsider):
    assert "The bundle is imported" in send(outsider, packed(members_of(FORMAT_1), folder="study/"))


def with_arrays(**arrays):
    members, stream = members_of(FORMAT_1), io.BytesIO()
    np.savez(stream, **arrays)
    return packed(
        members | {next(name for name in members if name.startswith("files/runs/")): stream.getvalue()}
    )


def changed(name, old, new):
    """Since its hashes were made."""
    members = members_of(FORMAT_1)
    assert old in members[name]
    return packed(members | {name: members[name].replace(old, new)}, rehash=False)


REFUSED = {
    "posts.jsonl has changed": lambda: changed("tables/posts.jsonl", b'"text":"', b'"text":"a'),
    "coders.jsonl has changed": lambda: changed("tables/coders.jsonl", b'"name"', b'"user"'),
    "README.txt has changed": lambda: changed("README.txt", b"e", b"a"),
    "line 2: its id is no number, or an earlier row has it": lambda: edited("posts", id=2),
    "no Topicsite bundle": lambda: b"id,text\n1,a\n",
    "cut short": lambda: FORMAT_1[:-100],
    "Upgrade": lambda: edited("manifest.json", format=format.FORMAT + 1),
    "has no text to import": lambda: edited("manifest.json", form="ids-only"),
    "times its packed size": lambda: packed(members_of(FORMAT_1) | {"zeros": bytes(60_000_000)}),
    "its hash differs": lambda: packed(members_of(FORMAT_1) | {"tables/scores.jsonl": b""}, rehash=False),
    "is no JSON object": lambda: packed(members_of(FORMAT_1) | {"tables/coders.jsonl": b"[1]\n"}),
    "free of NUL": lambda: edited("project", name="a\0"),
    "no column &#x27;user&#x27;": lambda: edited("coders", user=1),
    "no column &#x27;posts_file&#x27;": lambda: edited("versions", posts_file="projects/1/table.arrow"),
    "has no project 999": lambda: edited("datasets", project=999),
    "has no post 99999": lambda: edited("round_items", post=99999),
    "does not list": lambda: edited("gold_sets", file="../../projects/1/table.arrow"),
    "text is too long": lambda: edited("posts", text="ab" * 600_000),
    "allow_pickle": lambda: with_arrays(key=np.array([{}])),
    "has no post 99998": lambda: with_arrays(key=np.array([99998])),
    "valid URL": lambda: edited("studies", completion_url="javascript:alert(1)"),
    "merges into a later one": lambda: edited("topics", merged_into=0),
    "has no method": lambda: edited("runs", method="os.system"),
}


@pytest.mark.parametrize("cause", REFUSED)
def test_a_bad_bundle_is_refused_by_its_cause_and_leaves_nothing(
    outsider, settings, django_capture_on_commit_callbacks, cause
):
    with django_capture_on_commit_callbacks(execute=True):
        assert cause in send(outsider, REFUSED[cause]())
    assert [project.name for project in Project.objects.all()] == ["Study"]
    assert [path for path in settings.MEDIA_ROOT.rglob("*") if path.is_file()] == []


def test_rows_may_differ_in_their_columns_and_a_fault_names_its_line(outsider, monkeypatch):
    monkeypatch.setattr("analysis.bundle.archive.BATCH_BYTES", 4000)
    members = members_of(FORMAT_1)
    rows = [json.loads(line) for line in members["tables/posts.jsonl"].splitlines()]

    def with_posts():
        return packed(members | {"tables/posts.jsonl": "\n".join(map(json.dumps, rows)).encode()})

    rows[20] = dict(reversed(rows[20].items())) | {"created_at": "2020-01-01T02:00:00.5+02:00"}
    del rows[21]["author"]
    assert "The bundle is imported" in send(outsider, with_posts())
    posts = list(Post.objects.order_by("pk"))
    assert [(post.text, post.author) for post in posts] == [
        (row["text"], row.get("author", "")) for row in rows
    ]
    in_snapshot = posts[20].dataset.current.frame.filter(key=posts[20].pk)["created_at"].item()
    assert posts[20].created_at == in_snapshot == datetime(2020, 1, 1, 0, 0, 0, 500_000, UTC)
    rows[25]["created_at"] = "2020-01-01T00:00:00"
    assert "line 26 cannot be used: created_at: the time names no zone" in send(outsider, with_posts())


def test_an_import_and_an_erasure_leave_columns_and_threads_ready(project, owner, outsider, monkeypatch):
    monkeypatch.setattr("annotation.datasets.preparing.FEW_POSTS", 2)
    rows = [{"id": str(n), "author": f"a{n}", "text": f"Post {n}", "likes": str(n)} for n in range(5)]
    import_rows(project, rows)
    send(outsider, bundle_of(project, "full"))
    dataset = outsider.user.memberships.get().project.datasets.get()
    for count in (5, 4):
        version = dataset.versions.get()
        assert len(cell_files.read(version.columns_file, "likes")) == count
        assert version.guessed_types
        threads = Errand.objects.get(dataset=dataset, made_from=version.posts_file)
        assert len(files.load_arrays(threads.file)["numbers"]) == count
        start_erasure(dataset.project, outsider.user, author=f"a{count - 1}")
        work_off()


def test_a_bundle_cannot_start_a_job_or_allow_a_download(outsider):
    settings = json.loads(members_of(FORMAT_1)["tables/runs.jsonl"].splitlines()[0])["settings"]
    job = {"state": "queued", "kind": "purge", "started_at": None, "finished_at": None}
    send(outsider, edited("runs", job=job, file=None, settings=settings | {"download": True}))
    run = Run.objects.earliest("pk")
    assert (run.job.kind, run.job.state, run.settings["download"]) == ("run", "cancelled", False)


def test_a_search_of_format_1_keeps_its_meaning(outsider):
    send(outsider, edited("runs", filter={"q": "#tag a AND b"}))
    assert Run.objects.earliest("pk").filter == {"q": 'listed:#tag a "AND" b'}


def test_what_names_a_run_or_a_classifier_follows_its_new_number(outsider):
    systems = [["Run 2: NMF", "How."], ["Run 99: NMF", "How."], ["Random", "As Run 2 did."]]
    send(outsider, edited("studies", edited("stories", origin="Run 2, topic 0 Run 2"), systems=systems))
    send(outsider, bundle_of(outsider.user.memberships.get().project, "full"))
    dataset = Dataset.objects.latest("pk")
    run, study = dataset.runs.order_by("pk")[1], dataset.studies.get()
    assert run.pk != 2
    assert dataset.stories.first().made_from == f"Run {run.pk}, topic 0 Run 2"
    assert study.system_names == [f"Run {run.pk}: NMF", "Deleted run (system 2): NMF", "Random"]
    assert study.systems[2][1] == "As Run 2 did."
    assert dataset.model_labels.get().source == str(dataset.classifiers.get())


def test_only_its_sender_sees_how_an_import_went(outsider, owner):
    send(outsider, edited("datasets", project=999))
    assert owner.get(BundleImport.objects.get().get_absolute_url()).status_code == 404


@pytest.mark.slow
def test_the_command_reruns_with_no_site_and_fails_on_a_score_that_differs(
    dataset, owner, tmp_path, monkeypatch
):
    for seed in range(2):
        launch_run(dataset.current, owner.user, "nmf", {"k": 4, "seed": seed})
    work_off()
    (tmp_path / "b.zip").write_bytes(
        edited("scores", bundle_of(dataset.project, "full"), values={"nmi": 0.125})
    )
    monkeypatch.setenv("TOPICSITE_HOME", str(tmp_path / "home"))
    monkeypatch.setenv("DATABASE_URL", f"sqlite:///{tmp_path}/real.sqlite3")
    done = subprocess.run(
        [sys.executable, "-m", "topicsite", "rerun", tmp_path / "b.zip"], capture_output=True, text=True
    )
    assert sorted(line.split()[0] for line in done.stdout.splitlines()) == ["differ", "match"], done.stderr
    assert "NMI on gold 1 was 0.1250" in done.stdout
    assert done.returncode == 1
    assert [path.name for path in tmp_path.iterdir()] == ["b.zip"]
