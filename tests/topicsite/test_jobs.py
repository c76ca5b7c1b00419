import errno
import multiprocessing
import sqlite3
from contextlib import closing
from datetime import timedelta
from types import SimpleNamespace

import pytest
from django.db import connection
from django.urls import reverse
from django.utils import timezone

from annotation.datasets import importing
from tests.building import work_off
from topicsite.errors import InputError
from topicsite.jobs import lifecycle
from topicsite.jobs.models import Job, Worker
from topicsite.jobs.processes import CONTEXT, spawn
from topicsite.jobs.supervisor import Supervisor
from topicsite.jobs.work import Superseded, Work


@pytest.fixture
def job(project):
    return lifecycle.submit("import", project, None, "A job")


def state(job):
    return Job.objects.get(pk=job.pk).state


def lose_worker():
    Job.objects.update(heartbeat_at=timezone.now() - timedelta(hours=1))
    lifecycle.requeue_stale()


def test_jobs_are_claimed_once_each_in_order(job, project):
    second = lifecycle.submit("import", project, None, "Another")
    assert (job.queue_position(), second.queue_position()) == (1, 2)
    assert lifecycle.claim("runs", "a") is None
    assert [lifecycle.claim("imports", "a") for _ in range(3)] == [job, second, None]


@pytest.mark.parametrize(("saves", "pause"), [(0, 0), (3, 0.15), (1000, 2)])
def test_a_job_gives_way_on_sqlite_while_others_write_but_not_for_ever(
    transactional_db, job, monkeypatch, saves, pause
):
    def save():
        if connection.vendor == "sqlite" and (number := next(waiting, None)):
            with closing(sqlite3.connect(connection.settings_dict["NAME"])) as other, other:
                other.execute("UPDATE projects_project SET name = ?", [number])

    def sleep(seconds):
        clock[0] += seconds
        save()

    clock, waiting = [0.0], iter(range(1, saves + 1))
    monkeypatch.setattr("topicsite.jobs.work.time", SimpleNamespace(monotonic=lambda: clock[0], sleep=sleep))
    work = Work(lifecycle.claim("imports", "a"))
    with work.writing():
        clock[0] += 1
    save()
    with work.writing():
        assert clock[0] - 1 == pytest.approx(pause if connection.vendor == "sqlite" else 0)


def test_a_live_workers_job_is_left_alone_by_the_sweep(job):
    lifecycle.claim("imports", "a")
    lifecycle.requeue_stale()
    assert state(job) == "running"


def test_a_frozen_workers_late_result_is_refused(job, project):
    frozen = Work(lifecycle.claim("imports", "a"))
    lose_worker()
    successor = Work(lifecycle.claim("imports", "b"))
    with pytest.raises(Superseded), frozen.finishing():
        project.delete()
    with successor.finishing():
        pass
    assert state(job) == "done"


def test_a_job_that_keeps_killing_workers_is_given_up(job):
    for _ in range(lifecycle.MAX_ATTEMPTS):
        assert lifecycle.claim("imports", "a") == job
        lose_worker()
    assert "worker died 3 times" in Job.objects.get().error


def test_a_cancelled_job_can_be_retried_and_a_finished_one_neither(job, owner, project):
    cancel, retry = (reverse(name, args=[project.pk, job.pk]) for name in ("job_cancel", "job_retry"))
    owner.post(cancel)
    assert lifecycle.claim("imports", "a") is None
    owner.post(retry)
    with Work(lifecycle.claim("imports", "a")).finishing():
        pass
    for url in (cancel, retry):
        owner.post(url)
        assert state(job) == "done"


@pytest.mark.parametrize(
    ("error", "words"),
    [
        (InputError("k is too large."), "k is too large."),
        (MemoryError(), "out of memory"),
        (OSError(errno.ENOSPC, "No space left on device"), "disk is full"),
        (KeyError("x"), "unexpected fault"),
    ],
)
def test_a_failure_shows_its_cause_in_plain_words(job, owner, project, monkeypatch, error, words):
    def fail(work):
        raise error

    monkeypatch.setattr(importing, "perform", fail)
    monkeypatch.delattr(importing, "clean_up")
    work_off()
    assert words in owner.get(reverse("jobs", args=[project.pk])).text


def test_the_panel_shows_place_stage_time_left_and_a_missing_worker(job, owner, project):
    def panel():
        return owner.get(reverse("job_status", args=[project.pk, job.pk])).text

    assert "number 1 in line" in panel()
    assert "topicsite worker" in panel()
    Worker.objects.create(name="a", queue="imports", seen_at=timezone.now())
    lifecycle.claim("imports", "a")
    Job.objects.update(stage="Reading", progress=0.25, started_at=timezone.now() - timedelta(minutes=2))
    assert "Reading, 25\u202f%, about 6 min left" in panel()
    assert "topicsite worker" not in panel()


def test_a_resting_worker_keeps_a_small_process_and_replaces_a_swollen_one(monkeypatch):
    def child_after_resting(most_bytes):
        monkeypatch.setattr("topicsite.jobs.supervisor.MOST_BYTES_AT_REST", most_bytes)
        watching.rest()
        (child,) = set(multiprocessing.active_children()) - others
        return child

    others, watching = set(multiprocessing.active_children()), Supervisor("imports")
    first = child_after_resting(1e12)
    try:
        assert child_after_resting(1e12) is first
        assert child_after_resting(1) is not first
        assert not first.is_alive()
    finally:
        child_after_resting(1e12).kill()


def test_a_childs_progress_bar_takes_no_semaphore_that_killing_it_would_leak():
    near, far = CONTEXT.Pipe()
    child = spawn("tests.topicsite.drawing_a_bar", far)
    far.close()
    assert near.recv() == 0
    child.join()
