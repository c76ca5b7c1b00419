"""A source as text."""

import io
import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO

from annotation.formats.options import ReadOptions
from annotation.formats.report import Report
from annotation.formats.sources import Source
from topicsite.errors import InputError

_BLOCK = 65536
_BLOCKS_SEARCHED = 1000
_WESTERN = "cp1252"
_NEARLY_AS_LIKELY = 0.75
_CONTROLS = re.compile(rb"\0+|[\x01-\x08\x0b\x0c\x0e-\x1f]")
_UTF8_LETTERS = re.compile(
    rb" (?:[\xc2-\xdf][\x80-\xbf])+ |[a-z]\xc3[\xa0-\xbf][a-z]|\xe2\x80[\x93-\xa6]|\xf0\x9f"
)


class _EncodingNeededError(InputError):
    def __init__(self, cause: str) -> None:
        super().__init__(cause)
        self.add_note("Give it with --encoding.")


class TextFile:
    """A source of text, with the start of it at hand for telling its format."""

    def __init__(self, source: Source, options: ReadOptions, report: Report) -> None:
        self.source, self.name = source, source.name
        self.encoding = options.encoding or _detect_encoding(source, report)
        try:
            with self.open() as stream:
                self.head = stream.read(_BLOCK).replace("\0", "").lstrip("\ufeff")
        except LookupError:
            raise InputError(f"“{self.encoding}” is not an encoding. Try utf-8 or windows-1252.") from None

    @contextmanager
    def open(self) -> Iterator[IO[str]]:
        with self.source.open() as stream:
            try:
                yield io.TextIOWrapper(stream, self.encoding, errors="replace", newline="")
            except UnicodeError as error:
                raise InputError(f"{self.name} is not {self.encoding} text: {error}.") from error


def _detect_encoding(source: Source, report: Report) -> str:
    sample = _without_stray_controls(_sample(source))
    if sample.isascii() and b"\0" not in sample:
        return "utf-8"
    encoding = _likeliest(sample)
    if encoding is None:
        raise _EncodingNeededError(
            f"{source.name} is not text, a table or an archive of a kind that can be read. "
            "If it is text, name its encoding."
        )
    if _is_single_byte(encoding) and _UTF8_LETTERS.search(sample):
        raise _EncodingNeededError(
            f"{source.name} mixes UTF-8 with another encoding, or is damaged. Save it again as UTF-8, "
            "or name utf-8 as its encoding to have each unreadable byte replaced."
        )
    if not encoding.startswith("utf"):
        report.remark(f"{source.name} was read as {encoding}. If letters look wrong, name its encoding.")
    return encoding


def _likeliest(sample: bytes) -> str | None:
    """A stray `£` or `ñ` fits many encodings, and then Windows-1252 is by far the commonest."""
    import chardet

    ranked = chardet.detect_all(sample, ignore_threshold=True, prefer_superset=True, compat_names=False)
    best = ranked[0]
    has_one_sign = len(set(sample) - set(range(128))) == 1
    least = 0 if has_one_sign else _NEARLY_AS_LIKELY * best["confidence"]
    is_western = any(each["encoding"] == _WESTERN and each["confidence"] >= least for each in ranked)
    return _WESTERN if is_western else best["encoding"]


def _is_single_byte(encoding: str) -> bool:
    return not encoding.startswith("utf") and len(bytes(range(256)).decode(encoding, "replace")) == 256


def _sample(source: Source) -> bytes:
    """The start of the file and, since ASCII fits every encoding, the first block with anything else."""
    with source.open() as stream:
        head = stream.read(_BLOCK)
        if head.isascii():
            for _ in range(_BLOCKS_SEARCHED):
                if not (block := stream.read(_BLOCK)) or not block.isascii():
                    return head + block
        return head


def _without_stray_controls(sample: bytes) -> bytes:
    """A few are damage. Many mean UTF-16 or a binary file, which the detector must see."""
    cleaned, count = _CONTROLS.subn(b"", sample)
    return cleaned if count < 10 + len(sample) / 30 else sample
