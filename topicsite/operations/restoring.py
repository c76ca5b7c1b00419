"""Loads an archive into an empty database. Nothing is written until all of it has been checked."""

import zipfile
from collections.abc import Iterator
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any

from django.apps import apps
from django.apps.registry import Apps
from django.conf import settings
from django.core.exceptions import ValidationError
from django.core.files.storage import default_storage
from django.core.management.color import no_style
from django.db import DataError, IntegrityError, connection, connections, models, transaction
from django.db.migrations.recorder import MigrationRecorder

from topicsite import bulk, files, home
from topicsite.errors import InputError
from topicsite.operations import copies, integrity, moving, pairing, schema
from topicsite.operations.archive import FORMAT, Archive, opened, table_path
from topicsite.operations.models import Backup
from topicsite.progress import Progress
from topicsite.projects.models import User

PLAIN_FIELDS = (
    models.CharField,
    models.TextField,
    models.IntegerField,
    models.BooleanField,
    models.ForeignKey,
)


def restore(path: Path, progress: Progress, incomplete: bool = False) -> Path | None:
    """Gives the SQLite database that the site has moved out of, if there was one. It is deleted."""
    with opened(path) as archive, ExitStack() as locks:
        then = _models_of(archive)
        if User._meta.db_table in connection.introspection.table_names() and User.objects.exists():
            raise InputError(
                "This site has accounts already. Restore into a new TOPICSITE_HOME or an empty database."
            )
        progress("Checking the backup", 0)
        archive.verify()
        if not incomplete and (faults := archive.faults()):
            raise InputError(
                f"{path.name} is not whole: {integrity.in_words(faults)}. Use another backup, "
                "or restore the rest with --incomplete."
            )
        is_move, sqlite = moving.takes_over_files(archive), copies.unused_sqlite()
        if is_move or sqlite:
            locks.enter_context(home.held_alone(settings.HOME))
        if sqlite and not moving.holds_all_of(archive, then, sqlite):
            if is_move and copies.has_held_work(sqlite):
                raise InputError(
                    f"{sqlite} is not as this backup has it, so the move would lose work. "
                    "Back that site up again. To go back to this backup instead, delete that file first."
                )
            sqlite = None
        _write(archive, then, progress)
    made_of = (
        "" if sqlite else f", and {archive.manifest.get('database', 'the database')} that it was made of"
    )
    Backup.objects.create(place=f"{copies.located(path)}, which this site was restored from{made_of}")
    if sqlite:
        moving.delete_sqlite(sqlite)
    return sqlite


def _models_of(archive: Archive) -> Apps:
    """The tables are loaded as they were then, and migrated from there."""
    loader = schema.executor().loader
    if archive.manifest["format"] > FORMAT or not all(
        each in loader.graph.nodes for each in archive.migrations
    ):
        raise InputError("A newer Topicsite made this backup. Upgrade Topicsite first.")
    then = loader.project_state(archive.migrations).apps
    known = {
        model._meta.label_lower: {field.attname for field in model._meta.concrete_fields}
        for model in then.get_models()
    }
    for label, columns in archive.tables.items():
        if set(columns) != known.get(label):
            raise zipfile.BadZipFile(f"{table_path(label)} does not have the columns of its version")
    return then


def _write(archive: Archive, then: Apps, progress: Progress) -> None:
    progress("Restoring tables", 0.2)
    _drop_tables()
    schema.executor().migrate(archive.migrations)
    with transaction.atomic():
        _load_tables(archive, then)
        progress("Restoring files", 0.7)
        for name in archive.files:
            _put_back(archive, name)
    (settings.HOME / "secret-key").touch(0o600)
    (settings.HOME / "secret-key").write_text(archive.manifest["secret_key"])
    schema.apply_migrations()
    pairing.pair()


def _drop_tables() -> None:
    """A site that was started and never used has them already, and perhaps of a later version."""
    if (mark := pairing.mark_of_database()) and mark == pairing.mark_of_files()[0]:
        default_storage.delete(pairing.MARK_FILE)
    ours = {model._meta.db_table for model in apps.get_models(include_auto_created=True)}
    ours.add(MigrationRecorder.Migration._meta.db_table)
    with connection.schema_editor() as editor:
        for table in ours.intersection(connection.introspection.table_names()):
            editor.execute(editor.sql_delete_table % {"table": editor.quote_name(table)})


def _load_tables(archive: Archive, then: Apps) -> None:
    try:
        for label, columns in archive.tables.items():
            _load(then.get_model(label), columns, archive.rows(label))
        connection.check_constraints()
    except (DataError, IntegrityError, ValidationError) as error:
        raise zipfile.BadZipFile(f"its tables do not fit together ({error})") from error
    with connection.cursor() as cursor:
        for statement in connection.ops.sequence_reset_sql(
            no_style(), list(map(then.get_model, archive.tables))
        ):
            cursor.execute(statement)


def _load(model: type[models.Model], columns: list[str], rows: Iterator[list[Any]]) -> None:
    by_name = {field.attname: field for field in model._meta.concrete_fields}
    fields = [by_name[name] for name in columns]
    converted = [(place, field) for place, field in enumerate(fields) if not isinstance(field, PLAIN_FIELDS)]
    database = connections["default"]
    for batch in bulk.batches(rows):
        for row in batch:
            for place, field in converted:
                row[place] = field.get_db_prep_save(field.to_python(row[place]), database)
        bulk.insert(model, [str(field.column) for field in fields], list(map(tuple, batch)))


def _put_back(archive: Archive, name: str) -> None:
    """A file that is there stays, unless the archive's is different and whole."""
    member = archive.files[name]
    with suppress(FileNotFoundError):
        with default_storage.open(name) as stored:
            if int(files.checksum_of(stored), 16) == member.CRC or integrity.faults([name], archive.open):
                return
        default_storage.delete(name)
    with archive.open(name) as content:
        files.save_as(name, content, member.file_size)
