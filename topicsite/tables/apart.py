"""A large workbook, written by a process of its own. In a thread, it would slow every other for minutes."""

import errno
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterable
from itertools import chain
from pathlib import Path
from typing import IO

import polars as pl

from topicsite.errors import InputError
from topicsite.tables.writing import write

FEW_CELLS, FEW_BYTES = 20_000, 2_000_000
_REFUSED, _NO_ROOM = 3, 4


def write_workbook(batches: Iterable[pl.DataFrame], file: IO[bytes]) -> None:
    """As `write`, into a file on disk."""
    rest, first = iter(batches), []
    for batch in rest:
        first.append(batch)
        cells, size = (
            sum(each.height * each.width for each in first),
            sum(map(pl.DataFrame.estimated_size, first)),
        )
        if cells > FEW_CELLS or size > FEW_BYTES:
            return _apart(chain(first, rest), file)
    return write(first, file, "xlsx")


def _apart(batches: Iterable[pl.DataFrame], file: IO[bytes]) -> None:
    with tempfile.TemporaryDirectory() as folder:
        for number, batch in enumerate(batches):
            with Path(folder, f"{number:09}.arrow").open("wb") as part:
                batch.write_ipc(part, compression="lz4")
        # It finds its modules where this process does, and never in the working folder.
        variables = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path), "PYTHONIOENCODING": "utf-8"}
        command = [sys.executable, "-P", "-m", __name__, folder]
        done = subprocess.run(command, stdout=file, stderr=subprocess.PIPE, env=variables, check=False)
    said = done.stderr.decode(errors="replace").strip()
    if done.returncode == _REFUSED:
        raise InputError(said)
    if done.returncode == _NO_ROOM:
        raise OSError(errno.ENOSPC, said)
    if done.returncode:
        raise RuntimeError(f"The workbook's process ended with {done.returncode}: {said}")


def _main(folder: Path) -> int:
    if hasattr(os, "nice"):
        os.nice(5)  # pages come first
    try:
        write(
            (pl.read_ipc(part.read_bytes()) for part in sorted(folder.iterdir())), sys.stdout.buffer, "xlsx"
        )
    except (InputError, OSError) as error:
        if isinstance(error, OSError) and error.errno != errno.ENOSPC:
            raise
        print(error, file=sys.stderr)
        return _REFUSED if isinstance(error, InputError) else _NO_ROOM
    return 0


if __name__ == "__main__":
    sys.exit(_main(Path(sys.argv[1])))
