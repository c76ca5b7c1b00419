"""A database and its stored files bear one mark.

Folders are named by rows' keys, so any other database would take those keys again and delete the files.
"""

import io
import secrets
from collections.abc import Iterator
from pathlib import Path

import orjson
from django.apps.registry import Apps
from django.conf import settings
from django.core.files.storage import default_storage
from django.db import connection, transaction
from django.db.migrations.loader import MigrationLoader

from topicsite import files
from topicsite.errors import InputError
from topicsite.jobs.models import State
from topicsite.operations import integrity
from topicsite.operations.copies import located
from topicsite.operations.models import Site
from topicsite.stored.registry import registry

MARK_FILE = "database.json"
PROJECTS, DATASETS = "projects_project", "datasets_dataset"


def database_in_words() -> str:
    given = connection.settings_dict
    if connection.vendor == "sqlite":
        return f"the SQLite database {located(Path(given['NAME']))}"
    return f"the PostgreSQL database “{given['NAME']}” on {given['HOST'] or 'the same host'}"


def mark_of_database() -> str | None:
    has_table = Site._meta.db_table in connection.introspection.table_names()
    return Site.objects.values_list("mark", flat=True).first() if has_table else None


def mark_of_files() -> tuple[str | None, str]:
    """With the database that it was made for, in words."""
    try:
        with default_storage.open(MARK_FILE) as stored:
            marked = orjson.loads(stored.read())
        return marked["mark"], marked["database"]
    except FileNotFoundError:
        return None, "another database"
    except (ValueError, KeyError, TypeError):
        return "unreadable", f"a database that cannot be told, since {MARK_FILE} is damaged"


def require_one_mark() -> str | None:
    own, (theirs, owner) = mark_of_database(), mark_of_files()
    if own != theirs:
        raise _mismatch(f"They belong to {owner}" if theirs else f"They lack its mark, the file {MARK_FILE}")
    return own


def require_own_files() -> None:
    """Where neither has a mark yet, their contents must agree. An old copy of a database has the mark too."""
    is_marked = require_one_mark() is not None
    if unknown := next(_beyond_the_keys(with_results=not is_marked), None):
        raise _mismatch(f"They hold {unknown[2]}, which a later or another database made")
    if not is_marked and DATASETS in connection.introspection.table_names():
        loader = MigrationLoader(connection)
        applied = [name for name in loader.applied_migrations if name in loader.graph.nodes]
        _require_same_contents(loader.project_state(applied).apps)


def pair() -> None:
    """Make the files this database's and no other's, and leave alone the keys that they use."""
    mark = secrets.token_hex(16)
    content = orjson.dumps({"mark": mark, "database": database_in_words()})
    with transaction.atomic():
        for table, key, _ in _beyond_the_keys(with_results=True):
            _skip_to(table, key)
        Site.objects.all().delete()
        Site.objects.create(mark=mark)
        default_storage.delete(MARK_FILE)
        files.save_as(MARK_FILE, io.BytesIO(content), len(content))


def _mismatch(cause: str) -> InputError:
    return InputError(
        f"The files in {settings.FILES_PLACE} are not those of {database_in_words()}. {cause}. "
        "Set DATABASE_URL and TOPICSITE_FILES as the site had them, or give a new site a new TOPICSITE_HOME. "
        "If you are sure that the two belong together, start once with `topicsite serve --adopt-files`."
    )


def _require_same_contents(apps: Apps) -> None:
    named = integrity.named_in_database(apps)
    lost = [
        name for name in sorted(named) if not (integrity.is_expendable(name) or default_storage.exists(name))
    ]
    if lost:
        raise _mismatch(
            f"Of those that it names, {integrity.in_words(dict.fromkeys(lost, integrity.MISSING))}"
        )
    imports = apps.get_model("datasets.upload")._base_manager.exclude(job=None).exclude(job__state=State.DONE)
    unfinished = set(imports.values_list("dataset", flat=True))
    for key, project, version in apps.get_model("datasets.dataset")._base_manager.values_list(
        "pk", "project", "version"
    ):
        folder = f"projects/{project}/datasets/{key}/versions/{version + 1}"
        if key not in unfinished and any(files.names_under(folder)):
            raise _mismatch(f"They hold {folder}, which a later or another database made")


def _beyond_the_keys(with_results: bool) -> Iterator[tuple[str, int, str]]:
    """The table, key and name of each folder of files whose key this database has not given out yet."""
    folders = []
    for key, project in _numbered("projects"):
        folders.append((PROJECTS, key, project))
        for key, dataset in _numbered(f"{project}/datasets"):
            folders.append((DATASETS, key, dataset))
            for stored in registry() if with_results else ():
                if stored.folder and hasattr(stored.model, "folder"):
                    table = stored.model._meta.db_table
                    folders += [(table, *each) for each in _numbered(f"{dataset}/{stored.folder}")]
    # Read after the folders, so that a row which a live site has just made is counted.
    last = {table: _last_key(table) for table in {table for table, *_ in folders}}
    for table, key, folder in sorted(folders):
        if key > last[table] and any(files.names_under(folder)):
            yield table, key, folder


def _numbered(folder: str) -> list[tuple[int, str]]:
    return [(int(name), f"{folder}/{name}") for name in files.folders_in(folder) if name.isdecimal()]


def _last_key(table: str) -> int:
    if table not in connection.introspection.table_names():
        return 0
    with connection.cursor() as cursor:
        if connection.vendor == "sqlite":
            cursor.execute("SELECT max(seq) FROM sqlite_sequence WHERE name = %s", [table])
        else:
            cursor.execute("SELECT pg_sequence_last_value(pg_get_serial_sequence(%s, 'id'))", [table])
        return cursor.fetchone()[0] or 0


def _skip_to(table: str, key: int) -> None:
    with connection.cursor() as cursor:
        if connection.vendor == "sqlite":
            cursor.execute("DELETE FROM sqlite_sequence WHERE name = %s", [table])
            cursor.execute("INSERT INTO sqlite_sequence (name, seq) VALUES (%s, %s)", [table, key])
        else:
            cursor.execute("SELECT setval(pg_get_serial_sequence(%s, 'id'), %s)", [table, key])
