"""The worker processes of one host: started together, replaced when they die, stopped together."""

import logging
import sqlite3
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from multiprocessing.process import BaseProcess

import psutil
from django.conf import settings
from django.db import DatabaseError, close_old_connections

from topicsite.celery import app
from topicsite.jobs import lifecycle
from topicsite.jobs.kinds import QUEUES
from topicsite.jobs.models import Job, Worker
from topicsite.jobs.processes import spawn
from topicsite.jobs.worker import worker_name

WORKER = "topicsite.jobs.worker"

logger = logging.getLogger(__name__)


@contextmanager
def running_workers(queues: list[str]) -> Iterator[None]:
    """Keep one worker alive for each entry of `queues`."""
    if settings.EMBEDDED_BROKER:
        _prepare_embedded_broker()
    workers = [spawn(WORKER, queue) for queue in queues]
    stopping = threading.Event()
    keeper = threading.Thread(target=_replace_the_dead, args=(workers, queues, stopping), daemon=True)
    keeper.start()
    try:
        yield
    finally:
        stopping.set()
        keeper.join()
        _stop(workers)


def _prepare_embedded_broker() -> None:
    """Make its tables before the workers race to, and drop the delivered messages that it never deletes."""
    with app.connection_for_write() as broker:
        for queue in QUEUES:
            app.amqp.queues[queue].bind(broker.default_channel).declare()
        broker.default_channel.session.close()
    with closing(sqlite3.connect(str(settings.EMBEDDED_BROKER), timeout=30)) as database:
        database.executescript("PRAGMA journal_mode=WAL; DELETE FROM kombu_message WHERE NOT visible;")


def _replace_the_dead(workers: list[BaseProcess], queues: list[str], stopping: threading.Event) -> None:
    while not stopping.wait(1):
        for place, worker in enumerate(workers):
            if not worker.is_alive():
                name = worker_name(worker.pid)
                logger.warning("Worker %s ended with code %s. Starting another.", name, worker.exitcode)
                workers[place] = spawn(WORKER, queues[place])
                with suppress(DatabaseError):  # the sweep finds its job a little later
                    close_old_connections()
                    Worker.objects.filter(name=name).delete()
                    lifecycle.requeue_orphans(Job.objects.filter(worker=name))


def _stop(workers: list[BaseProcess]) -> None:
    children: list[psutil.Process] = []
    for worker in workers:
        with suppress(psutil.NoSuchProcess):
            children += psutil.Process(worker.pid).children(recursive=True)
        worker.kill()
        worker.join()
    for child in children:
        with suppress(psutil.NoSuchProcess):
            child.kill()
    names = [worker_name(worker.pid) for worker in workers]
    close_old_connections()
    lifecycle.interrupt(Job.objects.filter(worker__in=names), "Interrupted by a shutdown")
    Worker.objects.filter(name__in=names).delete()
