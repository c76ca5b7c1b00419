"""Locks that hold across web processes and end with their holder, so that a crash leaves none behind."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress

from django.conf import settings
from django.db import Error, connection
from filelock import FileLock

# Deleting a lock's file would race with taking it, so all names share this many files.
LOCK_FILES = 1024


@contextmanager
def locked(digest: str) -> Iterator[None]:
    """Wait for whoever holds the lock with this hexadecimal name."""
    number = int(digest[:15], 16)
    if connection.vendor == "postgresql":
        connection.cursor().execute("SELECT pg_advisory_lock(%s)", [number])
        try:
            yield
        finally:
            with suppress(Error):  # a lost connection has lost its lock too
                connection.cursor().execute("SELECT pg_advisory_unlock(%s)", [number])
    else:
        # SQLite's own lock would stop every save for as long as an upload takes.
        with FileLock(settings.HOME / "locks" / str(number % LOCK_FILES)):
            yield
