"""Stored files. Each is written once under a fresh name, so whatever was read from a name stays true."""

import io
import os
import re
import secrets
import shutil
import stat
import tempfile
import time
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, Any

import numpy as np
import polars as pl
from django.conf import settings
from django.core.files import File
from django.core.files.storage import FileSystemStorage, default_storage
from numpy.typing import NDArray

from topicsite import disk, home
from topicsite.memory import kept

DELETE_TRIES = 4
COPIES_KEPT_SECONDS = 6 * 3600


def save(folder: str, name: str, content: IO[bytes]) -> str:
    """Store content durably, and give the name to keep in the database, which has the content's checksum."""
    content.seek(0)
    fresh = f"{secrets.token_hex(8)}-{checksum_of(content)}"
    return save_as(f"{folder}/{fresh}/{name}", content, content.tell())


def checksum_of(content: IO[bytes]) -> str:
    checksum = 0
    while block := content.read(1 << 20):
        checksum = zlib.crc32(block, checksum)
    return f"{checksum:08x}"


def checksum_in(name: str) -> str | None:
    found = re.search(r"/[0-9a-f]{16}-([0-9a-f]{8})/[^/]+$", name)
    return found[1] if found else None


def save_as(name: str, content: IO[bytes], size: int) -> str:
    if _is_local():
        Path(settings.MEDIA_ROOT).mkdir(parents=True, exist_ok=True)
        # Hosts that share a folder may do so through its group.
        home.keep_private(Path(settings.MEDIA_ROOT), stat.S_IRWXO)
        disk.require_room(settings.MEDIA_ROOT, size)
    try:
        stored = default_storage.save(name, File(content))
    except OSError:
        default_storage.delete(name)  # half a file would keep a full disk full
        raise
    if _is_local():
        # The row that names this file is synced to disk, so the file must be too.
        with local_path(stored).open("rb+") as written:
            os.fsync(written.fileno())
    return stored


def local_path(name: str) -> Path:
    """The file itself, or this host's copy of one in remote storage."""
    if _is_local():
        return Path(default_storage.path(name))
    copy: Path = settings.FILE_COPIES / name
    if not copy.exists():
        copy.parent.mkdir(parents=True, exist_ok=True)
        with (
            default_storage.open(name) as remote,
            tempfile.NamedTemporaryFile(dir=copy.parent, delete=False) as draft,
        ):
            shutil.copyfileobj(remote, draft)
        Path(draft.name).replace(copy)
    return copy


def names_under(folder: str) -> Iterator[str]:
    with suppress(FileNotFoundError):
        folders, names = default_storage.listdir(folder)
        yield from (f"{folder}/{name}" for name in names)
        for inner in folders:
            yield from names_under(f"{folder}/{inner}")


def folders_in(folder: str) -> list[str]:
    try:
        return default_storage.listdir(folder)[0]
    except FileNotFoundError:
        return []


def folder_of(name: str) -> str:
    """Each file has one to itself."""
    return name.rpartition("/")[0]


def delete(name: str) -> None:
    delete_folder(folder_of(name))


@contextmanager
def deleted_on_failure(name: str) -> Iterator[None]:
    """Around the transaction that makes a row name a new file."""
    try:
        yield
    except BaseException:
        delete(name)
        raise


def delete_folder(folder: str) -> None:
    if not folder:
        return
    if not _is_local():
        for name in list(names_under(folder)):
            default_storage.delete(name)
    _remove_tree(local_path(folder) if _is_local() else settings.FILE_COPIES / folder)


def _remove_tree(path: Path) -> None:
    """Another process may be removing it too, or, on Windows, be reading from it for a moment."""
    for tries_left in reversed(range(DELETE_TRIES)):
        try:
            return shutil.rmtree(path)
        except OSError as error:
            if isinstance(error, FileNotFoundError) and not path.exists():
                return None
            if not tries_left:
                raise OSError(
                    error.errno, f"cannot be deleted ({error.strerror or error})", str(path)
                ) from error
            time.sleep(0.25)


def drop_old_copies() -> None:
    """Another host may have deleted the originals."""
    for copy in list(settings.FILE_COPIES.rglob("*")):
        with suppress(FileNotFoundError):
            if copy.is_file() and copy.stat().st_mtime < time.time() - COPIES_KEPT_SECONDS:
                copy.unlink()


def save_frame(folder: str, frame: pl.DataFrame, rows_a_batch: int | None = None) -> str:
    with tempfile.TemporaryFile() as draft:
        frame.write_ipc(draft, record_batch_size=rows_a_batch)
        return save(folder, "table.arrow", draft)


@kept(1024)
def load_frame(name: str) -> pl.DataFrame:
    # A column at a time: Polars holds what it reads twice over.
    stored = scan_frame(name)
    places = range(stored.collect_schema().len())
    return pl.DataFrame([stored.select(pl.nth(place)).collect().to_series().rechunk() for place in places])


def scan_frame(name: str) -> pl.LazyFrame:
    """For some columns of a frame, or some rows, which are read with the rest of their batch."""
    return pl.scan_ipc(local_path(name), glob=False)


def save_arrays(folder: str, arrays: dict[str, NDArray[Any]]) -> str:
    draft = io.BytesIO()
    np.savez(draft, allow_pickle=False, **arrays)
    return save(folder, "arrays.npz", draft)


def load_arrays(name: str, *only: str) -> dict[str, NDArray[Any]]:
    with np.load(local_path(name), allow_pickle=False) as stored:
        return {key: stored[key] for key in only or stored.files}


def _is_local() -> bool:
    return isinstance(default_storage, FileSystemStorage)
