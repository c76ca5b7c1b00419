"""Writes a live site to an archive."""

import os
import shutil
import tempfile
import zipfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from itertools import chain
from pathlib import Path

import orjson
from django.apps import apps
from django.conf import settings
from django.core.files.storage import default_storage
from django.db import connection, transaction

from topicsite import bulk, files
from topicsite.errors import InputError
from topicsite.operations import integrity, pairing, schema
from topicsite.operations.archive import FOLDERS, FORMAT, MANIFEST, opened, table_path
from topicsite.progress import Progress
from topicsite.stored.registry import registry

TRIES = 3


def back_up(path: Path, progress: Progress) -> None:
    schema.require_site()
    if path.exists():
        raise InputError(f"{path} exists already. Name a new file.")
    with tempfile.TemporaryDirectory(dir=path.parent) as folder:
        draft = Path(folder, path.name)
        draft.touch(0o600)
        for _ in range(TRIES):
            _write(draft, progress)
            progress("Checking the backup", 0.8)
            with opened(draft) as archive:
                faults = archive.faults()
            # A file that no row names any more was not lost: the live site replaced it meanwhile.
            if faults.keys() <= integrity.named_in_database(apps):
                break
        written = draft.replace(path.with_suffix(f".incomplete{path.suffix}") if faults else path)
    schema.record_backup(written)
    if faults:
        raise InputError(
            f"The site's files are not whole: {integrity.in_words(faults)}. All the rest is in {written}. "
            "Put those files back from an earlier backup, or delete what they belong to, and back up again."
        )


def _write(path: Path, progress: Progress) -> None:
    with path.open("wb") as stream:
        with zipfile.ZipFile(stream, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
            _add_site(archive, progress)
        stream.flush()
        os.fsync(stream.fileno())


def _add_site(archive: zipfile.ZipFile, progress: Progress) -> None:
    # A file that a row names never changes, but the live site may delete it soon after the tables are read.
    # So most are copied before that moment, and the few new ones straight after it.
    progress("Copying files", 0)
    _add_files(archive, integrity.named_in_database(apps))
    with _one_moment():
        migrations = schema.executor().loader.graph.leaf_nodes()
        _add_files(archive, integrity.named_in_database(apps))
        _add_files(archive, chain(*map(files.names_under, FOLDERS)))
        tables = {}
        for model in (each.model for each in registry() if each.is_backed_up):
            label = model._meta.label_lower
            progress("Copying tables", 0.4)
            tables[label] = [field.attname for field in model._meta.concrete_fields]
            with archive.open(table_path(label), "w", force_zip64=True) as table:
                rows = model._base_manager.order_by("pk").values_list(*tables[label])
                for batch in bulk.batches(rows.iterator(bulk.BATCH)):
                    table.write(b"".join(orjson.dumps(row) + b"\n" for row in batch))
    manifest = {
        "format": FORMAT,
        "migrations": migrations,
        "tables": tables,
        "secret_key": settings.SECRET_KEY,
        "mark": pairing.mark_of_database(),
        "database": pairing.database_in_words(),
    }
    archive.writestr(MANIFEST, orjson.dumps(manifest))


@contextmanager
def _one_moment() -> Iterator[None]:
    """Read as of one moment, without holding up those who write."""
    connection.ensure_connection()
    if connection.vendor == "sqlite":
        connection.transaction_mode = "DEFERRED"  # type: ignore[attr-defined]
    with transaction.atomic(), connection.cursor() as cursor:
        if connection.vendor == "postgresql":
            cursor.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ")
        yield


def _add_files(archive: zipfile.ZipFile, names: Iterable[str]) -> None:
    """The check of the finished archive finds any that was missing."""
    for name in sorted(set(names) - {member.removeprefix("files/") for member in archive.namelist()}):
        with suppress(FileNotFoundError), default_storage.open(name) as stored:  # noqa: SIM117
            with archive.open(f"files/{name}", "w", force_zip64=True) as member:
                shutil.copyfileobj(stored, member)
