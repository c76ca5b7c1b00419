"""Which stored files the rows name, and whether each is whole."""

import zipfile
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import IO, Any

import numpy as np
import polars as pl
from django.apps.registry import Apps
from django.core.files.storage import default_storage

from topicsite import files
from topicsite.jobs.models import State
from topicsite.stored.registry import is_file_column, registry

ReadColumns = Callable[[str, list[str]], Iterable[Sequence[Any]]]
NAMES_SHOWN = 5
MISSING, DAMAGED = "missing", "damaged"


def named_by(tables: Mapping[str, list[str]], read: ReadColumns) -> set[str]:
    """By the columns' names, so that it holds for the tables of any version, in a database or a backup."""
    names: set[str] = set()
    for label, columns in tables.items():
        if chosen := list(filter(is_file_column, columns)):
            names.update(name for row in read(label, chosen) for name in row if name)
        if "files" in columns:
            # An upload is needed only until it is imported; an erasure then deletes its files.
            done = {key for key, state in read("jobs.job", ["id", "state"]) if state == State.DONE}
            for job, uploaded in read(label, ["job_id", "files"]):
                names.update(() if job in done else uploaded)
    return names


def named_in_database(apps: Apps) -> set[str]:
    tables = {
        model._meta.label_lower: [field.attname for field in model._meta.concrete_fields]
        for model in apps.get_models()
    }
    return named_by(tables, lambda label, columns: apps.get_model(label)._base_manager.values_list(*columns))


def is_expendable(name: str) -> bool:
    """A project's files are in its folder, and the site's own beside those."""
    expendable = (each for each in registry() if each.is_expendable)
    return any(
        f"/{e.folder}/" in name if e.to_project else name.startswith(f"{e.folder}/") for e in expendable
    )


def faults(names: Iterable[str], open_: Callable[[str], IO[bytes]] = default_storage.open) -> dict[str, str]:
    """Those that are missing or damaged, with which of the two."""
    found = {}
    for name in sorted(names):
        try:
            with open_(name) as content:
                if not _is_whole(name, content):
                    found[name] = DAMAGED
        except (FileNotFoundError, KeyError):  # as a storage and a zip file say it
            if not is_expendable(name):
                found[name] = MISSING
    return found


def in_words(found: Mapping[str, str]) -> str:
    shown = [f"{name} is {fault}" for name, fault in list(found.items())[:NAMES_SHOWN]]
    more = len(found) - len(shown)
    return "; ".join(shown) + (f"; and {more:,} more" if more else "")


def _is_whole(name: str, content: IO[bytes]) -> bool:
    if expected := files.checksum_in(name):
        return files.checksum_of(content) == expected
    # The first release put no checksum in a name, so its files can only be tried.
    try:
        if "/uploads/" in name:
            return True
        if name.endswith(".arrow"):
            pl.read_ipc(content.read())
        elif name.endswith(".npy"):
            np.lib.format.read_array(content, allow_pickle=False)
        elif name.endswith((".npz", "/bundle.zip")):
            return zipfile.ZipFile(content).testzip() is None
    except (Exception, pl.exceptions.PanicException):  # each reader fails in ways of its own
        return False
    return True
