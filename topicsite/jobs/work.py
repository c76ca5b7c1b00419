"""One attempt at a job, as the code that does the work sees it."""

import logging
import math
import socket
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from django.conf import settings
from django.db import connection, transaction
from django.db.models.functions import Now
from joblib import cpu_count

from topicsite import disk, files
from topicsite.errors import InputError
from topicsite.jobs import lifecycle
from topicsite.jobs.kinds import job_kinds
from topicsite.jobs.models import ACTIVE, STOPPED, Job, Worker, binned_jobs
from topicsite.startup import give_back_memory

REPORT_EVERY_SECONDS = 0.4
# While others keep writing to SQLite, they get its lock for so many times as long as the job last had it.
OTHERS_SHARE = 2
LOOK_EVERY_SECONDS = 0.05

logger = logging.getLogger(__name__)


class Superseded(BaseException):
    """The job was cancelled or given to another worker. No `except Exception` may swallow this."""


class Work:
    def __init__(self, job: Job) -> None:
        self.job = job
        self._reported_at, self._stage = time.monotonic(), ""
        self._others_until, self._data_version = 0.0, 0
        self.meanwhile: list[Callable[[], object]] = []
        """What the job will need later and keeps once made. It is made early if others take its parts."""

    @property
    def threads(self) -> int:
        """This job's share of the cores, given the work that this host's other workers have."""
        busy = 0
        for queue in {kind.queue for kind in job_kinds().values()}:
            workers = Worker.objects.alive().filter(host=socket.gethostname(), queue=queue)
            busy += min(workers.count(), Job.objects.filter(queue=queue, state__in=ACTIVE).count())
        # Parts round up, or sharing a job among a host's workers would leave cores idle.
        return max(1, (math.ceil if self.job.part_of else math.floor)(cpu_count() / max(1, busy)))

    def require_held(self) -> None:
        if not lifecycle.held(self.job).exists():
            raise Superseded

    def progress(self, stage: str, done: float) -> None:
        if time.monotonic() - self._reported_at >= REPORT_EVERY_SECONDS:
            self._reported_at = time.monotonic()
            self._update(stage=stage[:200], progress=min(float(done), 1.0))
            if stage != self._stage:
                self._stage = stage
                give_back_memory()

    @contextmanager
    def writing(self) -> Iterator[None]:
        """A transaction that only the attempt which holds the job can commit."""
        disk.require_room(settings.HOME)
        self._give_way()
        with transaction.atomic():
            began = time.monotonic()
            self._update(heartbeat_at=Now())
            yield
        ended = time.monotonic()
        self._others_until = ended + OTHERS_SHARE * (ended - began)

    @contextmanager
    def finishing(self) -> Iterator[None]:
        """The last transaction: the result and the job's end are committed together, or not at all."""
        with self.writing():
            yield
            if not lifecycle.finish(self.job):
                raise Superseded

    def _give_way(self) -> None:
        """Taking turns is not enough: a queue of saves would wait for a whole batch between any two."""
        if connection.vendor != "sqlite" or connection.in_atomic_block:
            return
        while self._others_have_written() and (left := self._others_until - time.monotonic()) > 0:
            time.sleep(min(left, LOOK_EVERY_SECONDS))

    def _others_have_written(self) -> bool:
        """Since this was last asked."""
        with connection.cursor() as cursor:
            before, (self._data_version,) = (
                self._data_version,
                cursor.execute("PRAGMA data_version").fetchone(),
            )
        return before != self._data_version

    def _update(self, **fields: object) -> None:
        if not lifecycle.held(self.job).update(**fields):
            raise Superseded


current_work: ContextVar[Work | None] = ContextVar("current_work", default=None)
"""For a cache that outlives jobs, and has work to share out."""


def attempt(job: Job) -> None:
    """Do a claimed job, and record why if it fails."""
    if lifecycle.held(job).filter(binned_jobs()).exists():  # it was queued just as its subject went there
        lifecycle.cancel(lifecycle.held(job))
        return
    earlier = current_work.set(work := Work(job))
    try:
        job_kinds()[job.kind].load().perform(work)
    except Superseded:
        pass
    except Exception as error:
        if not isinstance(error, InputError):
            logger.exception("Job %s (%s) failed", job.pk, job.kind)
        lifecycle.fail(lifecycle.held(job), _in_plain_words(error))
    finally:
        current_work.reset(earlier)


def clean_up(job: Job) -> None:
    """Remove what a failed or cancelled job left, unless it has been retried since."""
    module = job_kinds()[job.kind].load()
    with transaction.atomic():
        if current := Job.objects.select_for_update().filter(pk=job.pk, state__in=STOPPED).first():
            getattr(module, "clean_up", _delete_owners_folder)(current)


def _delete_owners_folder(job: Job) -> None:
    files.delete_folder(getattr(job.owner, "folder", ""))


def _in_plain_words(error: Exception) -> str:
    if isinstance(error, InputError):
        return str(error)
    if isinstance(error, MemoryError):
        return "The machine ran out of memory. Use fewer posts, or a machine with more memory."
    if disk.is_full_disk(error):
        return disk.IS_FULL
    if isinstance(error, OSError) and error.filename:
        return f"The server's file {error.filename}: {error.strerror}. Have that mended, and retry."
    return f"An unexpected fault stopped it ({type(error).__name__}: {error}). The worker's log has details."
