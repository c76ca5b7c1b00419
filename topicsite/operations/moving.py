"""What a restore must know of the site that was in its place before: its files and its SQLite database."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, zip_longest
from pathlib import Path
from typing import Any

import orjson
from django.apps.registry import Apps
from django.conf import settings
from django.db import DatabaseError, connection, connections
from django.db.backends.sqlite3.base import DatabaseWrapper
from django.db.migrations.recorder import MigrationRecorder

from topicsite import bulk, files
from topicsite.errors import InputError
from topicsite.operations import integrity, pairing, schema
from topicsite.operations.archive import FOLDERS, Archive

OLD = "old"
# These change as a site is backed up, signed in to and stopped, with no work done.
IDLE_TABLES = {"operations.backup", "jobs.job"}
IDLE_COLUMNS = {"last_login"}


def takes_over_files(archive: Archive) -> bool:
    """Whether the files are another database's. They may be only those that the archive was made of."""
    mark, owner = pairing.mark_of_files()
    if mark and mark == pairing.mark_of_database():
        return False
    stored = set(chain(*map(files.names_under, FOLDERS)))
    others = sorted(name for name in stored - archive.files.keys() if not integrity.is_expendable(name))
    if others or (mark and not stored and mark != archive.manifest.get("mark")):
        raise InputError(
            f"The files in {settings.FILES_PLACE} belong to {owner}"
            + (f", and hold what this backup lacks, such as {others[0]}. " if others else ". ")
            + "To move that site, stop it and back it up again. "
            "Otherwise restore with a new TOPICSITE_HOME, or a new TOPICSITE_FILES."
        )
    return bool(mark or stored)


def holds_all_of(archive: Archive, then: Apps, sqlite: Path) -> bool:
    """Whether the archive has that database's rows, no more and no fewer."""
    old = DatabaseWrapper({**connection.settings_dict, "NAME": sqlite, "OPTIONS": {}}, OLD)
    connections[OLD] = old
    try:
        is_of_that_version = set(MigrationRecorder(old).applied_migrations()) == _applied_in(archive)
        tables = archive.tables.keys() - IDLE_TABLES
        return is_of_that_version and all(_has_rows_of(archive, then, label) for label in tables)
    except DatabaseError:
        return False
    finally:
        old.close()
        del connections[OLD]


def delete_sqlite(path: Path) -> None:
    for ending in ("-wal", "-shm", ""):
        path.with_name(path.name + ending).unlink(missing_ok=True)


def _applied_in(archive: Archive) -> set[tuple[str, str]]:
    graph = schema.executor().loader.graph
    return {name for last in archive.migrations for name in graph.forwards_plan(last)}


def _has_rows_of(archive: Archive, then: Apps, label: str) -> bool:
    columns = archive.tables[label]
    places = [place for place, column in enumerate(columns) if column not in IDLE_COLUMNS]

    def lines(rows: Iterable[Sequence[Any]]) -> Iterator[bytes]:
        return (orjson.dumps([row[place] for place in places]) for row in rows)

    rows = then.get_model(label)._base_manager.using(OLD).order_by("pk").values_list(*columns)
    return all(a == b for a, b in zip_longest(lines(rows.iterator(bulk.BATCH)), lines(archive.rows(label))))
