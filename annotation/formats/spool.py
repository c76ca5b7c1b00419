"""Holds posts between two passes: the first in memory, the rest in a temporary file."""

import io
import pickle
import tempfile
from collections.abc import Iterable, Iterator
from dataclasses import fields
from itertools import chain, islice
from operator import attrgetter, itemgetter
from typing import IO, NamedTuple

from annotation.formats.record import Post
from topicsite import batching

Batch = list[tuple[int, Post]]
"""Posts of one file, each with its line."""

BATCH_BYTES = 4_000_000
IN_MEMORY_BYTES = 100_000_000
_FIELDS = [field.name for field in fields(Post)]


def size_of(posts: list[Post]) -> int:
    """Roughly, in memory."""
    extras = [value for post in posts if post.extra for value in post.extra.values()]
    strings = chain(map(attrgetter("text"), posts), extras)
    return 500 * len(posts) + 30 * len(extras) + sum(map(str.__sizeof__, strings))


def in_batches(posts: Iterable[Post]) -> Iterator[list[Post]]:
    """About 5,000 tweets at a time, and fewer posts if they are long or have many cells."""
    rest = iter(posts)
    steps = iter(lambda: list(islice(rest, 8)), [])
    return (list(chain(*some)) for some in batching.by_size(steps, size_of, BATCH_BYTES))


class _Stored(NamedTuple):
    lines: list[int]
    offsets: dict[str, int]
    """Of each field's column in the file, so that a pass loads only the fields it needs."""


class Spool:
    def __init__(self) -> None:
        self.batches: list[tuple[int, Batch | _Stored]] = []
        self.size = 0
        self.file: IO[bytes] | None = None

    def add(self, file_number: int, batch: Batch, size: int) -> None:
        self.size += size
        self.batches.append((file_number, batch if self.size <= IN_MEMORY_BYTES else self._store(batch)))

    def __iter__(self) -> Iterator[tuple[int, Batch]]:
        for file_number, held in self.batches:
            if isinstance(held, _Stored):
                held = list(zip(held.lines, map(Post, *self._columns(held, _FIELDS)), strict=True))
            yield file_number, held

    def values(self, *names: str) -> Iterator[tuple]:
        """Two or more fields of every post."""
        pick = attrgetter(*names)
        for _, held in self.batches:
            if isinstance(held, _Stored):
                yield from zip(*self._columns(held, names), strict=True)
            else:
                yield from map(pick, map(itemgetter(1), held))

    def edit(self) -> Iterator[tuple[int, Batch]]:
        """Like iterating, but changes to the posts last."""
        for index, (file_number, batch) in enumerate(self):
            yield file_number, batch
            if isinstance(self.batches[index][1], _Stored):
                self.batches[index] = (file_number, self._store(batch))

    def close(self) -> None:
        if self.file:
            self.file.close()

    def _store(self, batch: Batch) -> _Stored:
        self.file = self.file or tempfile.TemporaryFile()  # noqa: SIM115
        posts, offsets = [post for _, post in batch], {}
        for name in _FIELDS:
            offsets[name] = self.file.seek(0, io.SEEK_END)
            self.file.write(pickle.dumps(list(map(attrgetter(name), posts))))
        return _Stored([line for line, _ in batch], offsets)

    def _columns(self, stored: _Stored, names: Iterable[str]) -> Iterator[list]:
        assert self.file is not None
        for name in names:
            self.file.seek(stored.offsets[name])
            yield pickle.load(self.file)
