"""Embedding in shards. Other workers act here at the moments when the job would call for them."""

import re
from datetime import timedelta

import numpy as np
import pytest
from django.urls import reverse
from django.utils import timezone

from analysis.engine.encoders import catalogue
from analysis.engine.encoders.embedding import Encoding
from analysis.privacy.erasing import start_erasure
from analysis.runs import fitting, sharding
from analysis.runs.launching import launch_run
from analysis.runs.models import Shard
from tests.analysis.engine.encoders.conftest import tiny_bert  # noqa: F401
from tests.building import import_rows, work_off
from tests.fusion_posts import on_subjects
from tests.marked_project import holding, stored_files
from topicsite import deleting, files
from topicsite.jobs import lifecycle, parts, work
from topicsite.jobs.models import Job, Worker

POSTS = [{"id": post.id, "text": post.text} for post in on_subjects(each=20)]


class Died(BaseException):
    pass


class Site:
    def __init__(self, project, encoder, monkeypatch):
        self.dataset = import_rows(project, [*POSTS, {"id": "x", "text": "zqsecret rain storm flood wind"}])
        self.encoder, self.monkeypatch, self.embedded = encoder, monkeypatch, []
        table = Encoding.table

        def counted(encoding, texts, *options):
            self.embedded += texts if encoding.encoder == encoder else []
            return table(encoding, texts, *options)

        monkeypatch.setattr(Encoding, "table", counted)
        monkeypatch.setattr(sharding, "SHARD_CHARACTERS", 500)

    def launch(self, **settings):
        return launch_run(self.dataset.current, None, "fusion", {"encoder": self.encoder, "k": 3, **settings})

    def start(self, meanwhile):
        """The next job, until it ends or `meanwhile`, which is called once its shards wait, kills it."""
        with self.monkeypatch.context() as patch:

            def waiting(*arguments):
                patch.undo()
                meanwhile()
                parts.see_through(*arguments)

            patch.setattr(parts, "see_through", waiting)
            try:
                work.attempt(lifecycle.claim("runs", "first"))
            except Died:
                return
            parts.discard_abandoned()

    def help(self, count, worker="second"):
        for _ in range(count):
            work.attempt(lifecycle.claim("runs", worker))

    def outcome(self, run):
        work_off()
        parts.discard_abandoned()
        run.refresh_from_db()
        assert Job.objects.get(pk=run.job_id).is_done
        assert not Job.objects.filter(kind="shard").exists()
        return {name: array.tolist() for name, array in files.load_arrays(run.file).items()}

    def embedded_each_once(self):
        return len(self.embedded) == len(set(self.embedded)) == len(POSTS) + 1


@pytest.fixture
def site(project, tiny_bert, monkeypatch):  # noqa: F811
    monkeypatch.setattr("django.db.transaction.on_commit", _unless_a_nudge)
    return Site(project, str(tiny_bert), monkeypatch)


def _unless_a_nudge(action, **options):
    """A test's transaction is never committed."""
    if getattr(action, "func", None) is not lifecycle.nudge:
        action()


def lose(worker):
    Job.objects.filter(worker=worker).update(heartbeat_at=timezone.now() - timedelta(hours=1))
    lifecycle.requeue_stale()


def test_shared_work_gives_what_one_worker_and_no_shards_give(site, owner, monkeypatch):
    def second_helps_and_third_dies():
        assert owner.get(reverse("jobs", args=[site.dataset.project_id])).context["page"].paginator.count == 2
        site.help(2)
        assert lifecycle.claim("runs", "third").kind == "shard"
        lose("third")

    run = site.launch()
    site.start(second_helps_and_third_dies)
    shared = site.outcome(run)
    assert site.embedded_each_once()
    tables = site.dataset.cached_arrays.count()
    assert tables >= sharding.FEWEST_SHARDS

    site.dataset.cached_arrays.all().delete()
    np.testing.assert_equal(site.outcome(site.launch()), shared)
    assert site.dataset.cached_arrays.count() == tables

    site.dataset.cached_arrays.all().delete()
    monkeypatch.setattr(sharding, "SHARD_CHARACTERS", 60_000)
    monkeypatch.setattr(lifecycle, "submit_part", None)
    np.testing.assert_equal(site.outcome(site.launch()), shared)


def test_with_another_worker_the_job_does_its_own_work_before_any_shard(site, monkeypatch):
    def noted(*terms):
        embedded_by_then.append(len(site.embedded))
        return features_of(*terms)

    features_of, embedded_by_then = fitting.features_of, []
    monkeypatch.setattr(fitting, "features_of", noted)
    alone = site.outcome(site.launch())
    assert embedded_by_then == [0, len(POSTS) + 1]

    site.dataset.cached_arrays.all().delete()
    del site.embedded[:], embedded_by_then[:]
    Worker.objects.create(name="second", queue="runs", seen_at=timezone.now() + timedelta(hours=1))
    np.testing.assert_equal(site.outcome(site.launch()), alone)
    assert embedded_by_then == [0, 0, len(POSTS) + 1]


def test_no_shard_is_done_again_when_the_jobs_own_worker_dies(site):
    def die():
        site.help(2)
        raise Died

    run = site.launch()
    site.start(die)
    site.help(1)
    lose("first")
    site.outcome(run)
    assert site.embedded_each_once()


def test_a_whole_job_goes_before_shards_and_shares_those_that_it_needs_too(site):
    def another_seed():
        queued = Shard.objects.count()
        assert site.launch(seed=1).job.queue_position() == 1
        site.help(1)
        assert Job.objects.filter(kind="shard", state="done").count() == queued

    run = site.launch()
    site.start(another_seed)
    site.outcome(run)
    assert site.embedded_each_once()


def test_a_host_with_another_model_fails_one_shard_and_leaves_the_rest(site, monkeypatch):
    def unfit_host():
        with monkeypatch.context() as patch:
            patch.setattr(catalogue, "revision", lambda encoder: "another")
            site.help(1)
        assert "another version" in Job.objects.get(state="failed").error
        assert lifecycle.claim("runs", "second") is None
        site.help(1, "third")

    run = site.launch()
    site.start(unfit_host)
    site.outcome(run)
    assert site.embedded_each_once()


@pytest.mark.parametrize("stop", [lambda run: lifecycle.cancel(Job.objects.filter(run=run)), deleting.delete])
def test_a_stopped_job_leaves_only_finished_vectors_and_they_are_used(site, settings, stop):
    def stop_it():
        site.help(1)
        busy.append(lifecycle.claim("runs", "second"))
        stop(run)
        assert lifecycle.claim("runs", "third") is None

    run, busy = site.launch(), []
    site.start(stop_it)
    work.attempt(busy[0])
    assert [path.name for path in settings.MEDIA_ROOT.rglob("cache/*/*")] == ["array.npy"]
    site.outcome(site.launch())
    assert site.embedded_each_once()


def test_an_erasure_takes_waiting_and_finished_shards(site, settings):
    def erase():
        site.help(1)
        assert any(
            "shard.json" in str(name)
            for name in holding(re.compile(b"zqsecret"), stored_files(settings.MEDIA_ROOT))
        )
        start_erasure(site.dataset.project, None, site.dataset.posts.get(text__contains="zqsecret"))
        work.attempt(lifecycle.claim("imports", "other"))
        assert not list(settings.MEDIA_ROOT.rglob("cache/*/*"))
        assert not Job.objects.filter(kind="shard", state="queued").exists()

    run = site.launch()
    site.start(erase)
    assert len(site.outcome(run)["key"]) == len(POSTS)
