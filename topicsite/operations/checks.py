"""What `topicsite doctor` tries. Each check gives what it found, or raises."""

import io
import time
from collections.abc import Callable
from functools import partial

from django.apps import apps
from django.conf import settings
from django.db import connection

from topicsite import files
from topicsite.celery import app
from topicsite.errors import InputError
from topicsite.jobs.kinds import QUEUES
from topicsite.jobs.lifecycle import submit
from topicsite.jobs.models import State, Worker
from topicsite.operations import copies, integrity, pairing, schema


def checks(patience: float) -> dict[str, Callable[[], str]]:
    tasks = {f"Queue “{queue}”": partial(_task, queue, patience) for queue in QUEUES}
    return {
        "Database": _database,
        "Storage": _storage,
        "Files": _files,
        "Old copies": _old_copies,
        "Broker": _broker,
        **tasks,
    }


def _database() -> str:
    if schema.is_pending():
        raise InputError("It lacks migrations. `topicsite serve` applies them.")
    return (
        f"{connection.display_name} {'.'.join(map(str, connection.get_database_version()))}, fully migrated"
    )


def _storage() -> str:
    pairing.require_own_files()
    name = files.save("probes", "probe", io.BytesIO(b"probe"))
    try:
        if files.local_path(name).read_bytes() != b"probe":
            raise InputError("A file read back differently from how it was written.")
    finally:
        files.delete(name)
    return f"wrote, read and deleted a file in {settings.FILES_PLACE}"


def _files() -> str:
    schema.require_site()
    named = integrity.named_in_database(apps)
    faults = integrity.faults(named)
    named &= integrity.named_in_database(apps)  # the live site may have replaced some meanwhile
    if faults := {name: fault for name, fault in faults.items() if name in named}:
        raise InputError(f"{integrity.in_words(faults)}. A backup has each under `files/`, by the same name.")
    return f"all {len(named):,} that the database names are whole"


def _old_copies() -> str:
    if notice := copies.notice():
        raise InputError(notice)
    return "no move has left posts behind in the data folder"


def _broker() -> str:
    with app.connection_for_write() as broker:
        broker.ensure_connection(max_retries=0)
        return f"connected to {broker.as_uri()}"


def _task(queue: str, patience: float) -> str:
    if not Worker.objects.alive().filter(queue=queue).exists():
        raise InputError("No worker is alive. Start `topicsite serve` or `topicsite worker`.")
    name = files.save("probes", "probe", io.BytesIO(b"probe"))
    job, started = submit(f"probe-{queue}", None, None, name), time.monotonic()
    try:
        while job.is_active and time.monotonic() < started + patience:
            time.sleep(0.1)
            job.refresh_from_db()
    finally:
        job.delete()
        files.delete(name)
    if job.state != State.DONE:
        raise InputError(
            job.error or f"No worker took a task in {patience:.0f} s: all are busy, or use another broker."
        )
    return f"worker {job.worker} ran a task in {time.monotonic() - started:.1f} s"
