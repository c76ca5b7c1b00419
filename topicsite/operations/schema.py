"""Brings the database to this version's migrations."""

import socket
import sqlite3
from contextlib import closing
from pathlib import Path

from django.conf import settings
from django.core.management import call_command
from django.db import OperationalError, connection
from django.db.migrations.executor import MigrationExecutor
from django.utils import timezone

from topicsite.errors import InputError
from topicsite.operations.models import Backup


def executor() -> MigrationExecutor:
    try:
        return MigrationExecutor(connection)
    except OperationalError as error:
        raise InputError(f"Cannot use the database: {' '.join(str(error).split())}") from error


def is_pending() -> bool:
    found = executor()
    known = found.loader.graph.nodes
    if newer := [name for name in found.loader.applied_migrations if name not in known]:
        raise InputError(
            f"A newer Topicsite made this database (it has {'.'.join(newer[0])}). Upgrade Topicsite."
        )
    return bool(found.migration_plan(found.loader.graph.leaf_nodes()))


def migrate() -> Path | None:
    """Gives the copy that was made first, of an SQLite database that had anything in it."""
    if not is_pending():
        return None
    copy = _copy_sqlite() if connection.vendor == "sqlite" and executor().loader.applied_migrations else None
    call_command("migrate", verbosity=0, interactive=False, skip_checks=True)
    if copy:
        record_backup(copy)
    return copy


def record_backup(path: Path) -> None:
    Backup.objects.create(place=f"{path.resolve()} on {socket.gethostname()}")


def _copy_sqlite() -> Path:
    path: Path = settings.HOME / "backups" / f"before-upgrade-{timezone.now():%Y%m%d-%H%M%S}.sqlite3"
    path.parent.mkdir(exist_ok=True)
    with closing(sqlite3.connect(path)) as copy:
        connection.connection.backup(copy)
    return path
