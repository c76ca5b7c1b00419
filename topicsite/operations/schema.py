"""Brings the database to this version's migrations."""

import sqlite3
from contextlib import closing
from pathlib import Path

from django.conf import settings
from django.core.management import call_command
from django.db import OperationalError, connection
from django.db.migrations.executor import MigrationExecutor
from django.utils import timezone

from topicsite.errors import InputError
from topicsite.operations import pairing
from topicsite.operations.copies import located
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


def require_site() -> None:
    """For the commands that work on a site which `topicsite serve` has started."""
    is_behind = is_pending()
    pairing.require_own_files()
    if is_behind:
        raise InputError(
            f"No site of this version is in {pairing.database_in_words()}. "
            "Start `topicsite serve` first, with the same settings."
        )


def migrate(adopt_files: bool = False) -> Path | None:
    """Ready the site to start. Gives the copy that was made first of an SQLite database with tables."""
    is_behind, copy = is_pending(), None
    if not adopt_files:
        pairing.require_own_files()
    if is_behind:
        if connection.vendor == "sqlite" and executor().loader.applied_migrations:
            copy = _copy_sqlite()
        apply_migrations()
    if copy:
        record_backup(copy)
    if adopt_files or not pairing.mark_of_database():
        pairing.pair()
    return copy


def apply_migrations() -> None:
    call_command("migrate", verbosity=0, interactive=False, skip_checks=True)


def record_backup(path: Path) -> None:
    Backup.objects.create(place=located(path))


def _copy_sqlite() -> Path:
    path: Path = settings.HOME / "backups" / f"before-upgrade-{timezone.now():%Y%m%d-%H%M%S}.sqlite3"
    path.parent.mkdir(exist_ok=True)
    with closing(sqlite3.connect(path)) as copy:
        connection.connection.backup(copy)
    return path
