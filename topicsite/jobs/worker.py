"""A Celery worker for one queue, with the thread that reports it alive and sweeps for stranded jobs."""

import logging
import os
import socket
import threading
import time
import warnings
from concurrent.futures import ThreadPoolExecutor, wait
from functools import cache
from itertools import count

from django.conf import settings
from django.db import close_old_connections
from django.db.models import QuerySet
from django.db.models.functions import Now

from topicsite.celery import app
from topicsite.jobs import lifecycle, parts
from topicsite.jobs.kinds import hooks
from topicsite.jobs.models import Job, State, Worker, stale_before
from topicsite.jobs.supervisor import Supervisor

SWEEP_EVERY_SECONDS = 2.0
SWEEPS_BETWEEN_CHORES = 1800
MESSAGE_HELD_SECONDS = 0.5

logger = logging.getLogger(__name__)
supervisor_of = cache(Supervisor)
working = ThreadPoolExecutor(1)


def worker_name(pid: int | None) -> str:
    return f"{pid}@{socket.gethostname()}"


@app.task(name=lifecycle.TASK)
def run_next_job(queue: str) -> None:
    """Returns long before the job ends: RabbitMQ drops a consumer that holds a message for half an hour."""
    close_old_connections()
    if supervisor_of(queue).is_busy and _waiting(queue).exists() and Worker.objects.idle(queue).exists():
        lifecycle.nudge([queue])
    wait([working.submit(_work_off, queue)], MESSAGE_HELD_SECONDS)


def _work_off(queue: str) -> None:
    try:
        while job := _next_job(queue):
            supervisor_of(queue).run(job)
        supervisor_of(queue).rest()
    except Exception:
        logger.exception("The worker could not take or finish a job")


def _next_job(queue: str) -> Job | None:
    close_old_connections()
    for check in hooks("job_checks"):
        check()
    return lifecycle.claim(queue, worker_name(os.getpid()))


def _waiting(queue: str) -> QuerySet[Job]:
    return Job.objects.filter(queue=queue, state=State.QUEUED)


def main(queue: str) -> None:
    if settings.EMBEDDED_BROKER:
        from kombu.transport.sqlalchemy import Transport

        # As a transport option it would be passed on to SQLAlchemy, which refuses it.
        Transport.polling_interval = 0.15
    # Celery's advice to root names an option that `topicsite` lacks. The command says it once instead.
    warnings.filterwarnings("ignore", "You're running the worker with superuser privileges")
    threading.Thread(target=_keep_watch, args=(supervisor_of(queue),), daemon=True).start()
    app.Worker(
        hostname=worker_name(os.getpid()),
        queues=[queue],
        pool_cls="solo",
        concurrency=1,
        loglevel="WARNING",
        quiet=True,
        redirect_stdouts=False,
        without_gossip=True,
        without_heartbeat=True,
        without_mingle=True,
    ).start()


def _keep_watch(supervisor: Supervisor) -> None:
    for turn in count(1):
        try:
            close_old_connections()
            _sweep(supervisor)
            if turn % SWEEPS_BETWEEN_CHORES == 30:
                for chore in hooks("chores"):
                    chore()
        except Exception as error:  # a worker that stopped reporting would pass for dead
            logger.warning("A sweep failed (%s). Trying again.", error)
        time.sleep(SWEEP_EVERY_SECONDS)


def _sweep(supervisor: Supervisor) -> None:
    name = worker_name(os.getpid())
    if not Worker.objects.filter(name=name).update(seen_at=Now()):
        Worker.objects.filter(seen_at__lt=stale_before()).delete()
        Worker.objects.create(name=name, host=socket.gethostname(), queue=supervisor.queue, seen_at=Now())
    lifecycle.requeue_stale()
    parts.discard_abandoned()
    if not supervisor.is_busy and _waiting(supervisor.queue).exists():
        lifecycle.nudge([supervisor.queue])
