"""Keeps the last of the disk for people's labels, and for recording why a job failed."""

import errno
import shutil
from pathlib import Path

RESERVE_BYTES = 50_000_000
IS_FULL = "The server's disk is full. Free some space and try again."


def require_room(folder: Path, size: int = 0) -> None:
    if shutil.disk_usage(folder).free < size + RESERVE_BYTES:
        raise OSError(errno.ENOSPC, "the disk is full")


def is_full_disk(error: BaseException) -> bool:
    # SQLite, PostgreSQL and Polars report it in words only.
    return any(words in str(error) for words in ("disk is full", "No space left on device"))
