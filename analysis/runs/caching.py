"""The files of a dataset's cached arrays."""

import secrets
import tempfile
from typing import Any

import numpy as np
from numpy.typing import NDArray

from annotation.datasets.models import Dataset
from topicsite import files


def folder_of(dataset: Dataset) -> str:
    return f"{dataset.folder}/cache"


def save(dataset: Dataset, array: NDArray[Any]) -> str:
    with tempfile.TemporaryFile() as draft:
        np.save(draft, array, allow_pickle=False)
        return files.save(folder_of(dataset), "array.npy", draft)


def load(file: str) -> NDArray[Any] | None:
    try:
        # Not mapped: on Windows, an erasure could not delete the file while a worker had it.
        return np.load(files.local_path(file), allow_pickle=False)
    except FileNotFoundError:
        return None


def add_table(dataset: Dataset, name: str, file: str) -> None:
    """Beside the others of that name, so that no writer replaces another's."""
    dataset.cached_arrays.create(name=f"{name}-{secrets.token_hex(8)}", file=file)
