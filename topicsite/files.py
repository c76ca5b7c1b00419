"""Stored files. Each is written once under a fresh name, so whatever was read from a name stays true."""

import io
import os
import secrets
import shutil
import tempfile
from functools import lru_cache
from pathlib import Path
from typing import IO, Any

import numpy as np
import polars as pl
from django.core.files import File
from django.core.files.storage import default_storage
from numpy.typing import NDArray


def save(folder: str, name: str, content: IO[bytes]) -> str:
    """Store content durably, and give the name to keep in the database."""
    stored = default_storage.save(f"{folder}/{secrets.token_hex(8)}/{name}", File(content))
    # The row that names this file is synced to disk, so the file must be too.
    with local_path(stored).open("rb+") as written:
        os.fsync(written.fileno())
    return stored


def local_path(name: str) -> Path:
    return Path(default_storage.path(name))


def delete(name: str) -> None:
    delete_folder(name.rpartition("/")[0])


def delete_folder(folder: str) -> None:
    if folder:
        shutil.rmtree(local_path(folder), ignore_errors=True)


def save_frame(folder: str, frame: pl.DataFrame) -> str:
    with tempfile.TemporaryFile() as draft:
        frame.write_ipc(draft)
        return save(folder, "table.arrow", draft)


@lru_cache(maxsize=16)
def load_frame(name: str) -> pl.DataFrame:
    return pl.read_ipc(local_path(name)).rechunk()


def save_arrays(folder: str, arrays: dict[str, NDArray[Any]]) -> str:
    draft = io.BytesIO()
    np.savez(draft, allow_pickle=False, **arrays)
    return save(folder, "arrays.npz", draft)


def load_arrays(name: str, *only: str) -> dict[str, NDArray[Any]]:
    with np.load(local_path(name), allow_pickle=False) as stored:
        return {key: stored[key] for key in only or stored.files}
