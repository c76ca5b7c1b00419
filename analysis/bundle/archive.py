"""The zip file: written with a hash of each member, and read as something that a stranger made."""

import hashlib
import io
import re
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, Any

import numpy as np
import orjson
from numpy.typing import NDArray

from analysis.bundle import format
from analysis.bundle.models import Form
from topicsite.errors import InputError

Arrays = dict[str, NDArray[Any]]
Rows = list[dict[str, Any]]

BATCH_BYTES = 2 * 1024**2
_NUL = re.compile(rb"(?<!\\)(?:\\\\)*\\u0000")
_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError)


class Writer:
    def __init__(self, archive: zipfile.ZipFile) -> None:
        self._zip = archive
        self._hashes: dict[str, str] = {}

    def add(self, name: str, chunks: Iterable[bytes]) -> None:
        digest = hashlib.sha256()
        with self._zip.open(name, "w", force_zip64=True) as member:
            for chunk in chunks:
                digest.update(chunk)
                member.write(chunk)
        self._hashes[name] = digest.hexdigest()

    def add_arrays(self, name: str, arrays: Arrays) -> None:
        packed = io.BytesIO()
        np.savez(packed, allow_pickle=False, **arrays)
        self.add(name, [packed.getvalue()])

    def finish(self, **facts: Any) -> None:
        manifest = {"is": format.NAME, "format": format.FORMAT, **facts, "sha256": self._hashes}
        self._zip.writestr(format.MANIFEST, orjson.dumps(manifest, option=orjson.OPT_INDENT_2))


class Reader:
    """Members are read by name and never unpacked, so no name in the archive becomes a path."""

    def __init__(self, archive: zipfile.ZipFile, size: int) -> None:
        self._zip = archive
        members = archive.infolist()
        self.size = sum(member.file_size for member in members)
        if len(members) > format.MOST_MEMBERS:
            raise InputError(f"A bundle can have at most {format.MOST_MEMBERS:,} files.")
        if self.size > min(format.MOST_BYTES, format.MOST_PACKING * size):
            raise InputError(
                f"It unpacks to {self.size:,} bytes. The limits are {format.MOST_BYTES // 1024**3} GB, "
                f"and {format.MOST_PACKING} times its packed size."
            )
        if any(each.flag_bits & 1 or each.compress_type > zipfile.ZIP_DEFLATED for each in members):
            raise InputError("It has a password, or is not packed with deflate, the usual way of a zip file.")
        # Someone may have unpacked it and packed the folder again.
        found = [name for name in archive.namelist() if name.split("/")[-1] == format.MANIFEST]
        if not found:
            raise InputError(f"This is no Topicsite bundle: it has no {format.MANIFEST}.")
        self._root = min(found, key=len).removesuffix(format.MANIFEST)
        self.manifest = self._manifest()
        self._unread = set(self.manifest["sha256"])
        self._verified: set[str] = set()
        for name in self.manifest["sha256"]:
            if self._root + name not in archive.NameToInfo:
                raise InputError(f"The bundle lacks {name[:100]}.")

    def _manifest(self) -> dict[str, Any]:
        with self._zip.open(self._root + format.MANIFEST) as member:
            manifest = _object(member.read(format.MOST_LINE_BYTES), format.MANIFEST)
        number = manifest.get("format")
        if manifest.get("is") != format.NAME or not isinstance(number, int):
            raise InputError(f"This is no Topicsite bundle: its {format.MANIFEST} is another program's.")
        if number > format.FORMAT:
            raise InputError(
                f"It has format {number}, and this Topicsite reads up to {format.FORMAT}. Upgrade."
            )
        if manifest.get("form") not in Form.values or not isinstance(manifest.get("sha256"), dict):
            raise InputError(f"{format.MANIFEST} lacks the bundle's form or its hashes.")
        if manifest["form"] == Form.IDS:
            raise InputError("An ids-only bundle has no text to import or run on. Ask for a full one.")
        return manifest

    def verify(self) -> None:
        """Check the hashes that are left. That of a table is checked when it has been read to its end."""
        for name in self.manifest["sha256"]:
            if name not in self._verified:
                with self._zip.open(self._root + name) as member:
                    self._compare(name, hashlib.file_digest(member, "sha256").hexdigest())  # type: ignore[call-overload]

    def _compare(self, name: str, digest: str) -> None:
        if digest != self.manifest["sha256"][name]:
            raise InputError(f"{name[:100]} has changed since the bundle was made: its hash differs.")
        self._verified.add(name)

    def batches(self, name: str) -> Iterator[Rows]:
        """A table's rows, some megabytes at a time."""
        with io.BufferedReader(self._open(name)) as member:  # type: ignore[type-var]
            read, digest = 0, hashlib.sha256()
            while block := member.read(BATCH_BYTES) + member.readline(format.MOST_LINE_BYTES):
                digest.update(block)
                lines = block.removesuffix(b"\n").split(b"\n")
                is_usual = len(lines[-1]) < format.MOST_LINE_BYTES and b"\\u0000" not in block
                yield (is_usual and _objects(lines)) or [
                    _object(line[: format.MOST_LINE_BYTES], f"{name}, line {number},")
                    for number, line in enumerate(lines, read + 1)
                ]
                read += len(lines)
        self._compare(name, digest.hexdigest())

    def arrays(self, name: str) -> Arrays:
        with self._open(name) as member:
            packed = io.BytesIO(member.read(format.MOST_ARRAY_BYTES))
        with zipfile.ZipFile(packed) as inner:
            if any(each.compress_type for each in inner.infolist()) or (
                sum(each.file_size for each in inner.infolist()) > packed.getbuffer().nbytes
            ):
                raise InputError(f"{name} must hold its arrays unpacked.")
            arrays = {
                each.removesuffix(".npy"): np.lib.format.read_array(inner.open(each), allow_pickle=False)
                for each in inner.namelist()
            }
        if any(array.dtype.kind not in "biuf" for array in arrays.values()):
            raise InputError(f"{name} must hold numbers only.")
        return arrays

    def _open(self, name: str) -> IO[bytes]:
        """Once each, or a small bundle could fill the disk with copies of one member."""
        if name not in self._unread:
            raise InputError(f"{format.MANIFEST} does not list {name[:100]}, or two rows name it.")
        self._unread.remove(name)
        return self._zip.open(self._root + name)


@contextmanager
def created(stream: IO[bytes]) -> Iterator[Writer]:
    with zipfile.ZipFile(stream, "w", zipfile.ZIP_DEFLATED, compresslevel=3) as archive:
        yield Writer(archive)


@contextmanager
def opened(path: Path) -> Iterator[Reader]:
    try:
        with zipfile.ZipFile(path) as archive:
            yield Reader(archive, path.stat().st_size)
    except _DAMAGE as error:
        raise InputError(f"This is no Topicsite bundle, or it is damaged or cut short ({error}).") from error


def _objects(lines: list[bytes]) -> Rows:
    """None at all, if any line needs a closer look."""
    with suppress(orjson.JSONDecodeError):
        rows = [orjson.loads(line) for line in lines]  # `map` would let no other thread in
        if set(map(type, rows)) == {dict}:
            return rows
    return []


def _object(text: bytes, where: str) -> dict[str, Any]:
    try:
        value = orjson.loads(text)
    except orjson.JSONDecodeError:
        value = None
    if not isinstance(value, dict) or (b"\\u0000" in text and _NUL.search(text)):
        raise InputError(
            f"{where} is no JSON object of up to {format.MOST_LINE_BYTES // 1024**2} MB, free of NUL."
        )
    return value
