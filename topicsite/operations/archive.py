"""A whole site in one zip file that either database can load.

`manifest.json` names the migrations, each table's columns and the secret key. `tables/APP.MODEL.jsonl`
holds a JSON list a row, and `files/` the stored files.
"""

import shutil
import tempfile
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import islice
from pathlib import Path
from typing import Any

import orjson
from django.apps import apps
from django.conf import settings
from django.core.files.storage import default_storage
from django.core.management.color import no_style
from django.db import connection, connections, models, transaction

from topicsite import bulk, files
from topicsite.errors import InputError
from topicsite.operations import schema
from topicsite.progress import Progress
from topicsite.projects.models import User

FORMAT = 1
BATCH = 5000
PASSING = {"jobs.worker", "projects.attempts", "repeats.submission", "operations.site"}
PLAIN_FIELDS = (
    models.CharField,
    models.TextField,
    models.IntegerField,
    models.BooleanField,
    models.ForeignKey,
)


def back_up(path: Path, progress: Progress) -> None:
    if schema.is_pending():
        raise InputError(
            f"No site of this version is in {settings.HOME}. Start `topicsite serve` on it first."
        )
    if path.exists():
        raise InputError(f"{path} exists already. Name a new file.")
    with tempfile.TemporaryDirectory(dir=path.parent) as folder:
        draft = Path(folder, path.name)
        draft.touch(0o600)
        with zipfile.ZipFile(draft, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
            _write(archive, progress)
        draft.replace(path)
    schema.record_backup(path)


def restore(path: Path, progress: Progress) -> None:
    try:
        with zipfile.ZipFile(path) as archive:
            _read(archive, progress)
    except (zipfile.BadZipFile, zlib.error) as error:
        raise InputError(f"{path.name} is damaged, or is not a Topicsite backup: {error}") from error


def _write(archive: zipfile.ZipFile, progress: Progress) -> None:
    # Stored files never change, but the live site may delete one soon after the tables are read.
    # So most are copied before that moment, and the few new ones straight after it.
    progress("Copying files", 0)
    _add_new_files(archive)
    with _one_moment():
        migrations = schema.executor().loader.graph.leaf_nodes()
        _add_new_files(archive)
        tables = {}
        for model in _lasting_models():
            label = model._meta.label_lower
            progress("Copying tables", 0.5)
            tables[label] = [field.attname for field in model._meta.concrete_fields]
            with archive.open(f"tables/{label}.jsonl", "w", force_zip64=True) as table:
                rows = model._base_manager.order_by("pk").values_list(*tables[label]).iterator(BATCH)
                while batch := list(islice(rows, BATCH)):
                    table.write(b"".join(orjson.dumps(row) + b"\n" for row in batch))
    manifest = {
        "format": FORMAT,
        "migrations": migrations,
        "tables": tables,
        "secret_key": settings.SECRET_KEY,
    }
    archive.writestr("manifest.json", orjson.dumps(manifest))


def _lasting_models() -> list[type[models.Model]]:
    own = (model for model in apps.get_models() if not model.__module__.startswith("django."))
    return [model for model in own if model._meta.label_lower not in PASSING]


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


def _add_new_files(archive: zipfile.ZipFile) -> None:
    copied = set(archive.namelist())
    for name in files.names_under("projects"):
        if f"files/{name}" not in copied:
            with suppress(FileNotFoundError), default_storage.open(name) as stored:  # noqa: SIM117
                with archive.open(f"files/{name}", "w", force_zip64=True) as member:
                    shutil.copyfileobj(stored, member)


def _read(archive: zipfile.ZipFile, progress: Progress) -> None:
    if "manifest.json" not in archive.namelist():
        raise zipfile.BadZipFile("it has no manifest")
    manifest = orjson.loads(archive.read("manifest.json"))
    if "migrations" not in manifest:
        raise zipfile.BadZipFile("its manifest names no migrations")
    executor = schema.executor()
    targets = [(app, name) for app, name in manifest["migrations"]]
    if manifest["format"] > FORMAT or not all(target in executor.loader.graph.nodes for target in targets):
        raise InputError("A newer Topicsite made this backup. Upgrade Topicsite first.")
    if User._meta.db_table in connection.introspection.table_names() and User.objects.exists():
        raise InputError(
            "This site has accounts already. Restore into a new TOPICSITE_HOME or an empty database."
        )

    progress("Restoring files", 0)
    for member in archive.namelist():
        if member.startswith("files/") and not member.endswith("/"):
            name = member.removeprefix("files/")
            default_storage.delete(name)
            with archive.open(member) as content:
                files.save_as(name, content, archive.getinfo(member).file_size)
    progress("Restoring tables", 0.4)
    # The tables are loaded as they were then, and migrated from there.
    executor.migrate(targets)
    then = executor.loader.project_state(targets).apps
    with transaction.atomic():
        for label, columns in manifest["tables"].items():
            with archive.open(f"tables/{label}.jsonl") as table:
                _load(then.get_model(label), columns, map(orjson.loads, table))
        with connection.cursor() as cursor:
            for statement in connection.ops.sequence_reset_sql(
                no_style(), list(map(then.get_model, manifest["tables"]))
            ):
                cursor.execute(statement)
    schema.migrate()
    (settings.HOME / "secret-key").touch(0o600)
    (settings.HOME / "secret-key").write_text(manifest["secret_key"])


def _load(model: type[models.Model], columns: list[str], rows: Iterator[list[Any]]) -> None:
    by_name = {field.attname: field for field in model._meta.concrete_fields}
    fields = [by_name[name] for name in columns]
    converted = [(place, field) for place, field in enumerate(fields) if not isinstance(field, PLAIN_FIELDS)]
    database = connections["default"]
    while batch := list(islice(rows, BATCH)):
        for row in batch:
            for place, field in converted:
                row[place] = field.get_db_prep_save(field.to_python(row[place]), database)
        bulk.insert(model, [str(field.column) for field in fields], list(map(tuple, batch)))
