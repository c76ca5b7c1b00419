"""The data folder, which holds everything that an embedded site stores."""

import os
import secrets
import stat
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from topicsite.errors import InputError

OTHERS = stat.S_IRWXG | stat.S_IRWXO
OWN_ENTRIES = ("*.sqlite3*", "files", "copies", "backups", "secret-key")


def data_folder() -> Path:
    folder = Path(os.environ.get("TOPICSITE_HOME") or "~/.topicsite").expanduser().resolve()
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    for path in (path for pattern in OWN_ENTRIES for path in folder.glob(pattern)):
        keep_private(path)
    if not keep_private(folder):
        os.umask(OTHERS)
    return folder


def keep_private(path: Path, against: int = OTHERS) -> bool:
    """Close it to other accounts. False if it is not ours to close, as a mounted volume or /tmp is not."""
    with suppress(OSError):
        mode = stat.S_IMODE(path.stat().st_mode)
        if not mode & stat.S_ISVTX:
            if mode & against:
                path.chmod(mode & ~against)
            return True
    return False


@contextmanager
def held_alone(folder: Path) -> Iterator[None]:
    """The system lets go of the lock when the process ends, however it ends."""
    from filelock import FileLock, Timeout

    try:
        held = FileLock(folder / "serve.lock", blocking=False).acquire()
    except Timeout as error:
        at = f", at {address.read_text()}/" if (address := folder / "address").exists() else ""
        raise InputError(f"A site is running from {folder} already{at}. Stop it first.") from error
    with held:
        yield


def secret_key(folder: Path) -> str:
    """This install's key, made on first use."""
    path = folder / "secret-key"
    if not path.exists():
        from filelock import FileLock

        # Processes that start together must agree on one key, also on a disk with no hard links.
        with FileLock(folder / "secret-key.lock"):
            if not path.exists():
                with tempfile.NamedTemporaryFile("w", dir=folder, delete=False) as draft:
                    draft.write(secrets.token_urlsafe(48))
                    draft.flush()
                    os.fsync(draft.fileno())
                Path(draft.name).replace(path)
    return path.read_text().strip()
