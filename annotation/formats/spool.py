"""Holds posts between two passes: the first in memory, the rest in a temporary file."""

import pickle
import tempfile
from collections.abc import Iterator
from dataclasses import fields
from operator import attrgetter
from typing import IO

from annotation.formats.record import Post

Batch = list[tuple[int, Post]]
"""Posts of one file, each with its line."""

IN_MEMORY_BYTES = 100_000_000
_values = attrgetter(*(field.name for field in fields(Post)))


def size_of(post: Post) -> int:
    """Roughly, in memory."""
    return (
        600
        + len(post.text)
        + (sum(map(len, post.extra.values())) + 80 * len(post.extra) if post.extra else 0)
    )


class Spool:
    def __init__(self) -> None:
        self.batches: list[tuple[int, Batch | int]] = []
        self.size = 0
        self.file: IO[bytes] | None = None

    def add(self, file_number: int, batch: Batch, size: int) -> None:
        self.size += size
        self.batches.append((file_number, batch if self.size <= IN_MEMORY_BYTES else self._store(batch)))

    def __iter__(self) -> Iterator[tuple[int, Batch]]:
        for file_number, held in self.batches:
            yield file_number, self._load(held) if isinstance(held, int) else held

    def edit(self) -> Iterator[tuple[int, Batch]]:
        """Like iterating, but changes to the posts last."""
        for index, (file_number, batch) in enumerate(self):
            yield file_number, batch
            if isinstance(self.batches[index][1], int):
                self.batches[index] = (file_number, self._store(batch))

    def close(self) -> None:
        if self.file:
            self.file.close()

    def _store(self, batch: Batch) -> int:
        self.file = self.file or tempfile.TemporaryFile()  # noqa: SIM115
        offset = self.file.seek(0, 2)
        self.file.write(pickle.dumps([(line, _values(post)) for line, post in batch]))
        return offset

    def _load(self, offset: int) -> Batch:
        assert self.file is not None
        self.file.seek(offset)
        return [(line, Post(*values)) for line, values in pickle.load(self.file)]
