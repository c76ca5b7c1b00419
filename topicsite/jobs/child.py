"""The process that does jobs for a worker. It stays between jobs, so libraries and caches stay warm."""

import gc
import os
import sys
from contextlib import suppress
from multiprocessing.connection import Connection

from django.db import close_old_connections

from topicsite.jobs.kinds import job_kinds
from topicsite.jobs.models import Job
from topicsite.jobs.work import attempt
from topicsite.startup import give_back_memory, loading


def main(worker: Connection, queue: str) -> None:
    if hasattr(os, "nice"):
        os.nice(5)  # pages come first
    with loading():
        for kind in job_kinds().values():
            if kind.queue == queue:
                kind.load()
    # Jobs make millions of small objects with no cycles, which Python would keep searching for some.
    gc.set_threshold(100_000)
    # A thread that writes gives up Python's lock at every query. One that reads ahead would keep it for 5 ms.
    sys.setswitchinterval(0.0002)
    with suppress(EOFError):
        while True:
            job_id, token = worker.recv()
            close_old_connections()
            if job := Job.objects.filter(pk=job_id, token=token).first():
                attempt(job)
            worker.send(job_id)
            give_back_memory()
