"""The files inside what a user gives: unpacked as they are read, never onto the disk."""

import bz2
import gzip
import io
import lzma
import re
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path, PurePosixPath
from typing import IO, Any

import zstandard

from annotation.formats import limits
from annotation.formats.report import Report
from topicsite.errors import InputError

Opener = Callable[[ExitStack], IO[bytes]]
Unpacker = Callable[[IO[bytes], ExitStack], IO[bytes]]

_DECOMPRESSORS: dict[bytes, Callable[[IO[bytes]], Any]] = {
    rb"\x1f\x8b": gzip.open,
    rb"BZh\d1AY": bz2.open,
    rb"\xfd7zXZ": lzma.open,
    # Reddit dumps are written with the largest window.
    rb"\x28\xb5\x2f\xfd|[\x50-\x5f]\x2a\x4d\x18": lambda stream: zstandard.ZstdDecompressor(
        max_window_size=2**31
    ).stream_reader(stream, read_across_frames=True),
}
UNPACKING_ERRORS = (
    OSError,
    EOFError,
    RuntimeError,
    ValueError,
    zlib.error,
    lzma.LZMAError,
    zstandard.ZstdError,
    zipfile.BadZipFile,
    tarfile.TarError,
)
_DATA_FILE = re.compile(
    r"(?!readme|licen[cs]e)[^.~].*\.(csv|tsv|tab|txt|json|jsonl|ndjson|xlsx|xls|parquet|gz|zst|bz2|xz|zip)|[^.]+",
    re.IGNORECASE,
)
_ACCOUNT_ARCHIVE = re.compile(
    r"(tweets?|account|manifest|direct-messages?.*|\d{4}_\d\d)\.js|(outbox|actor)\.json", re.IGNORECASE
)
_ACCOUNT_POSTS = re.compile(
    r"(tweets?(-part\d+)?|note-tweet(-part\d+)?|account|\d{4}_\d\d)\.js|(outbox|actor)\.json", re.IGNORECASE
)


@dataclass
class Upload:
    """A file as the user gave it."""

    path: Path
    size: int
    report: Report
    handle: IO[bytes] | None = None
    has_unread_files: bool = False
    unpacked_bytes: int = 0

    def open(self, stack: ExitStack) -> IO[bytes]:
        self.handle = stack.enter_context(self.path.open("rb"))
        return self.handle

    def bytes_read(self) -> int:
        return self.handle.tell() if self.handle and not self.handle.closed else 0


@dataclass
class Source:
    """One file of data, which can be opened any number of times."""

    name: str
    upload: Upload
    opener: Opener
    member: str = ""
    """Its path inside an archive."""

    @contextmanager
    def open(self) -> Iterator[IO[bytes]]:
        with ExitStack() as stack:
            yield self.opener(stack)

    def head(self, size: int = 65536) -> bytes:
        with self.open() as stream:
            return stream.read(size)


def find_sources(path: Path, report: Report) -> list[Source]:
    """The file itself, or the data files that are packed in it."""
    name = path.name.encode(errors="replace").decode()
    if path.is_dir():
        raise InputError(f"{name} is a folder. Give the files in it, or a zip of it.")
    if path.exists() and not path.is_file():
        raise InputError(f"{name} is a pipe or a device. Save its content as a file first.")
    size = path.stat().st_size
    if size > limits.FILE_BYTES:
        raise InputError(f"{name} is larger than the limit of {limits.FILE_BYTES // limits.MEGABYTE:,} MB.")
    upload = Upload(path, size, report)
    sources = list(_unpack(Source(name, upload, upload.open), 0))
    if not sources:
        raise InputError(f"{name} holds no file of posts.")
    return sources


def is_workbook(source: Source) -> bool:
    head = source.head(8)
    if head.startswith(b"PK\x03\x04"):
        with _explained(source), source.open() as stream, zipfile.ZipFile(stream) as archive:
            return "xl/workbook.xml" in archive.namelist()
    return head.startswith(b"\xd0\xcf\x11\xe0")


def _unpack(source: Source, depth: int) -> Iterator[Source]:
    if depth > limits.PACKING_DEPTH:
        raise InputError(f"{source.name} is packed more than {limits.PACKING_DEPTH} times over. Unpack it.")
    head = source.head(512)
    for magic, decompress in _DECOMPRESSORS.items():
        if re.match(magic, head):
            yield from _unpack(_inner(source, partial(_decompressed, decompress)), depth + 1)
            return
    if head.startswith((b"PK\x03\x04", b"PK\x05\x06")) and not is_workbook(source):
        index, most = _zip_members, limits.ZIP_FILES
    elif head[257:263] in (b"ustar\0", b"ustar ") and b"\0" in head[:100]:
        index, most = _tar_members, limits.TAR_FILES
    else:
        yield source
        return
    with _explained(source), source.open() as stream:
        members = index(stream)
    wanted = _worth_reading(source, list(members))
    if len(wanted) > most:
        raise InputError(f"{source.name} holds more than the limit of {most:,} files.")
    for name in wanted:
        member = replace(_inner(source, members[name]), name=PurePosixPath(name).name)
        yield from _unpack(replace(member, member=f"{source.member}/{name}"), depth + 1)


def _worth_reading(source: Source, names: list[str]) -> list[str]:
    if "mimetype" in names or "[Content_Types].xml" in names:
        raise InputError(f"{source.name} is a kind of document that cannot be read. Save it as xlsx or CSV.")
    files = {name: PurePosixPath(name).name for name in names if "__MACOSX/" not in name}
    # An account's archive also holds its messages and personal details, so only named files are opened.
    is_account = any(map(_ACCOUNT_ARCHIVE.fullmatch, files.values()))
    pattern = _ACCOUNT_POSTS if is_account else _DATA_FILE
    wanted = sorted(name for name, base in files.items() if pattern.fullmatch(base))
    source.upload.has_unread_files |= len(wanted) < len(names)
    if is_account:
        source.upload.report.remark(
            f"{source.name} is an account's archive. Only its posts and the account's name were read."
        )
    else:
        for name in sorted(files.keys() - set(wanted)):
            source.upload.report.tally("Files in an archive that are not data, left out", files[name])
    return wanted


def _decompressed(decompress: Callable[[IO[bytes]], Any], stream: IO[bytes], stack: ExitStack) -> IO[bytes]:
    return stack.enter_context(decompress(stream))


class _Reopened:
    """An archive's file, read through whichever opening of it is the latest."""

    def __init__(self, stream: IO[bytes]) -> None:
        self.openings = [stream]

    def __getattr__(self, name: str) -> Any:
        return getattr(self.openings[-1], name)


def _zip_members(stream: IO[bytes]) -> dict[str, Unpacker]:
    # Parsing the directory again for each of thousands of members would take quadratic time.
    file: Any = _Reopened(stream)
    archive = zipfile.ZipFile(file)

    def unpack(member: zipfile.ZipInfo, stream: IO[bytes], stack: ExitStack) -> IO[bytes]:
        file.openings.append(stream)
        stack.callback(file.openings.remove, stream)
        return stack.enter_context(archive.open(member))

    return {
        member.filename: partial(unpack, member)
        for member in archive.infolist()
        if not member.filename.endswith("/")
    }


def _tar_members(stream: IO[bytes]) -> dict[str, Unpacker]:
    with tarfile.open(fileobj=stream, mode="r|", errors="replace") as archive:
        return {member.name: partial(_tar_member, member.name) for member in archive if member.isfile()}


def _tar_member(name: str, stream: IO[bytes], stack: ExitStack) -> IO[bytes]:
    archive = stack.enter_context(tarfile.open(fileobj=stream, mode="r|", errors="replace"))  # noqa: SIM115
    content = archive.extractfile(next(each for each in archive if each.name == name and each.isfile()))
    assert content is not None
    return content


def _inner(outer: Source, unpack: Unpacker) -> Source:
    extent = _Extent()

    def opener(stack: ExitStack) -> IO[bytes]:
        with _explained(outer):
            return io.BufferedReader(_Unpacked(unpack(outer.opener(stack), stack), outer, extent), 65536)

    return replace(outer, opener=opener)


@dataclass
class _Extent:
    """How far a packed stream has ever been read. Reading it again adds nothing to the upload's total."""

    bytes: int = 0


@contextmanager
def _explained(source: Source) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except UNPACKING_ERRORS as error:
        cause = "it needs a password" if "password" in str(error) else f"it is damaged or cut off ({error})"
        raise InputError(f"{source.name} cannot be unpacked: {cause}.") from error


class _Unpacked(io.RawIOBase):
    """Holds unpacked data to the limits, and keeps what came before a cut."""

    def __init__(self, stream: Any, source: Source, extent: _Extent) -> None:
        self.stream, self.source, self.extent, self.position = stream, source, extent, 0
        by_ratio = max(limits.PACKING_RATIO_FROM_BYTES, source.upload.size * limits.PACKING_RATIO)
        self.limit = min(limits.UNPACKED_BYTES, by_ratio)

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return isinstance(self.stream, zipfile.ZipExtFile | gzip.GzipFile)

    def seek(self, offset: int, whence: int = 0) -> int:
        self.position = self.stream.seek(offset, whence)
        return self.position

    def readinto(self, buffer: Any) -> int:
        with _explained(self.source):
            try:
                data = self.stream.read1(len(buffer))
            except EOFError:
                self.source.upload.report.remark(
                    f"{self.source.name} is cut off, and was read up to the cut."
                )
                return 0
        self.position += len(data)
        if self.position > self.extent.bytes:
            self.source.upload.unpacked_bytes += self.position - self.extent.bytes
            self.extent.bytes = self.position
        if self.source.upload.unpacked_bytes > self.limit:
            raise InputError(
                f"{self.source.name} unpacks to more than the limit: {limits.PACKING_RATIO} times its size, "
                f"or {limits.UNPACKED_BYTES // limits.MEGABYTE:,} MB."
            )
        buffer[: len(data)] = data
        return len(data)
