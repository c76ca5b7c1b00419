"""Watches a job from outside, because a library's fit cannot check a flag and may hold the GIL."""

import signal
import time
from contextlib import suppress

import psutil
from django.db import DatabaseError, close_old_connections
from django.db.models.functions import Now

from topicsite.jobs import lifecycle, parts
from topicsite.jobs.models import Job, State
from topicsite.jobs.processes import CONTEXT, spawn
from topicsite.jobs.work import clean_up

CHECK_EVERY_SECONDS = 0.25
HEARTBEAT_SECONDS = 2.0
MOST_BYTES_AT_REST = 1e9


class Supervisor:
    def __init__(self, queue: str) -> None:
        self.queue = queue
        self.is_busy = False
        self._start_child()

    def run(self, job: Job) -> None:
        self.is_busy = True
        try:
            self._watch(job)
            clean_up(job)
            parts.discard_abandoned()
        finally:
            self.is_busy = False

    def rest(self) -> None:
        """After a large job only a new process gives back all the memory, which another worker may need."""
        with suppress(psutil.NoSuchProcess):
            if psutil.Process(self._child.pid).memory_info().rss > MOST_BYTES_AT_REST:
                self._replace_child()

    def _watch(self, job: Job) -> None:
        if not self._child.is_alive():
            self._start_child()
        beaten_at = time.monotonic()
        try:
            self._pipe.send((job.pk, job.token))
            while not self._pipe.poll(CHECK_EVERY_SECONDS):
                # The database may be locked or away for a moment; the job goes on meanwhile.
                with suppress(DatabaseError):
                    close_old_connections()
                    if not Job.objects.filter(pk=job.pk, token=job.token).exists():
                        self._replace_child()
                        return
                    if time.monotonic() - beaten_at > HEARTBEAT_SECONDS:
                        Job.objects.filter(state=State.RUNNING, token=job.token).update(heartbeat_at=Now())
                        beaten_at = time.monotonic()
            self._pipe.recv()
        except (EOFError, OSError):
            self._child.join()
            lifecycle.fail(lifecycle.held(job), _cause_of_death(self._child.exitcode))
            self._replace_child()
        else:
            unfinished = lifecycle.held(job)
            if unfinished.exists():
                lifecycle.fail(unfinished, "It ended without a result.")

    def _start_child(self) -> None:
        self._pipe, far_end = CONTEXT.Pipe()
        self._child = spawn("topicsite.jobs.child", far_end, self.queue)
        far_end.close()

    def _replace_child(self) -> None:
        self._child.kill()
        self._child.join()
        self._start_child()


def _cause_of_death(exit_code: int | None) -> str:
    if exit_code == -getattr(signal, "SIGKILL", 9):
        return "The system killed it, most likely for lack of memory. Use fewer posts, or a larger machine."
    return f"Its process crashed (exit code {exit_code}). The worker's log may have details."
