"""A whole site in one zip file that either database can load.

`manifest.json` names the migrations, each table's columns and the secret key. `tables/APP.MODEL.jsonl`
holds a JSON list a row, and `files/` the stored files.
"""

import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

import orjson

from topicsite.errors import InputError
from topicsite.operations import integrity

FORMAT = 1
MANIFEST = "manifest.json"
FOLDERS = ("projects", "bundles")


def table_path(label: str) -> str:
    return f"tables/{label}.jsonl"


class Archive:
    def __init__(self, content: zipfile.ZipFile) -> None:
        self.content = content
        if MANIFEST not in content.namelist():
            raise zipfile.BadZipFile("it has no manifest")
        self.manifest = orjson.loads(content.read(MANIFEST))
        for part in ("migrations", "format", "tables", "secret_key"):
            if not isinstance(self.manifest, dict) or part not in self.manifest:
                raise zipfile.BadZipFile(f"its manifest has no {part.replace('_', ' ')}")
        self.tables: dict[str, list[str]] = self.manifest["tables"]
        self.migrations = [(app, name) for app, name in self.manifest["migrations"]]
        self.files = {
            member.filename.removeprefix("files/"): member
            for member in content.infolist()
            if member.filename.startswith("files/") and not member.is_dir()
        }

    def rows(self, label: str) -> Iterator[list[Any]]:
        with self.content.open(table_path(label)) as table:
            for row in map(orjson.loads, table):
                if not isinstance(row, list) or len(row) != len(self.tables[label]):
                    raise zipfile.BadZipFile(f"a row of {table_path(label)} does not fit its columns")
                yield row

    def open(self, name: str) -> IO[bytes]:
        return self.content.open(self.files[name])

    def verify(self) -> None:
        """Read every byte against its checksum."""
        if lacking := set(map(table_path, self.tables)) - set(self.content.namelist()):
            raise zipfile.BadZipFile(f"it lacks {min(lacking)}")
        for name in self.files:
            if name.partition("/")[0] not in FOLDERS or ".." in name.replace("\\", "/").split("/"):
                raise zipfile.BadZipFile(f"files/{name} is not the name of a stored file")
        if damaged := self.content.testzip():
            raise zipfile.BadZipFile(f"{damaged} is not as it was written")

    def faults(self) -> dict[str, str]:
        """The files that its rows name and that it lacks, or that were damaged before it was made."""
        return integrity.faults(integrity.named_by(self.tables, self._columns), self.open)

    def _columns(self, label: str, columns: list[str]) -> Iterator[list[Any]]:
        places = [self.tables[label].index(column) for column in columns]
        return ([row[place] for place in places] for row in self.rows(label))


@contextmanager
def opened(path: Path) -> Iterator[Archive]:
    try:
        with zipfile.ZipFile(path) as content:
            yield Archive(content)
    except (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, orjson.JSONDecodeError) as error:
        raise InputError(f"{path.name} is damaged, or is not a Topicsite backup: {error}") from error
