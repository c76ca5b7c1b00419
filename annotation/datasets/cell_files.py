"""The further columns of a version's own layer of posts, as a Parquet file from which one is read alone."""

import io
import tempfile
from collections.abc import Collection, Sequence

import polars as pl

from annotation.datasets.models import Version
from topicsite import files


class Writer:
    """Batches wait compressed, since a table can be far wider than its posts."""

    def __init__(self) -> None:
        self._batches: list[bytes] = []

    def add(self, keys: Sequence[int], extras: Sequence[str], names: Collection[str]) -> None:
        """`extras` are JSON objects, as in `Post.extra`."""
        batch = pl.DataFrame({"key": keys}, {"key": pl.Int64})
        batch = batch.hstack(decoded(extras, names))
        self._batches.append(batch.write_ipc(None, compression="lz4").getvalue())

    def save(self, version: Version) -> str:
        self.add([], [], ())
        batches = pl.concat((pl.scan_ipc(io.BytesIO(each)) for each in self._batches), how="diagonal")
        with tempfile.TemporaryFile() as draft:
            batches.sink_parquet(draft, compression="lz4", statistics=False)
            return files.save(version.directory, "columns.parquet", draft)


def decoded(extras: Sequence[str], names: Collection[str]) -> list[pl.Series]:
    """A column of strings for each name, under a name that is safe to store."""
    if not names:
        return []
    fields = pl.Struct(dict.fromkeys(names, pl.String))
    cells = pl.Series(extras, dtype=pl.String).replace("", "{}").str.json_decode(fields)
    return cells.struct.rename_fields([_stored(name) for name in names]).struct.unnest().get_columns()


def read(file: str, name: str) -> pl.DataFrame:
    """Each post's `key` and `cell`. Of a key's rows, the last one holds."""
    stored = pl.scan_parquet(files.local_path(file), glob=False)
    cell = pl.col(_stored(name)) if _stored(name) in stored.collect_schema() else pl.lit(None, pl.String)
    return stored.select("key", cell=cell).collect()


def _stored(name: str) -> str:
    """Polars reads some names, such as `*`, as patterns."""
    return "x" + name.encode().hex()
