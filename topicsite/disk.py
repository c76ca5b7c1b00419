"""Keeps the last of the disk for people's labels, and for recording why a job failed."""

import errno
import re
import shutil
from pathlib import Path

RESERVE_BYTES = 50_000_000
IS_FULL = "The server's disk is full. Free some space and try again."
# SQLite, PostgreSQL and Polars report it in words only, which on Windows are in the user's language.
_IN_WORDS = re.compile(
    r"disk is full|No space left on device|Dis[ck] quota exceeded|not enough space on the disk"
    r"|\[WinError (39|112)\]|\(os error 112\)"
)


def require_room(folder: Path, size: int = 0) -> None:
    if shutil.disk_usage(folder).free < size + RESERVE_BYTES:
        raise OSError(errno.ENOSPC, "the disk is full")


def is_full_disk(error: BaseException) -> bool:
    is_by_number = isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT)
    return is_by_number or bool(_IN_WORDS.search(str(error)))
