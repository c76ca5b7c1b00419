"""Tables out: safe to open in a spreadsheet, or exact for a program."""

import io
import secrets
import tempfile
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import IO

import polars as pl

from topicsite.errors import InputError
from topicsite.tables.formulas import guarded
from topicsite.tables.xlsx import write_xlsx

Frames = pl.DataFrame | Iterable[pl.DataFrame]
# Parquet's writer holds several groups of rows at once.
MOST_ROWS_A_GROUP, BYTES_A_GROUP = 250_000, 10_000_000


@dataclass(frozen=True)
class Format:
    extension: str
    content_type: str
    label: str


FORMATS = {
    "csv": Format(".csv", "text/csv; charset=utf-8", "CSV (safe in a spreadsheet)"),
    "xlsx": Format(
        ".xlsx",
        "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
        "Excel (safe in a spreadsheet, keeps long ids)",
    ),
    "jsonl": Format(".jsonl", "application/x-ndjson", "JSON Lines (exact, for R or pandas)"),
    "parquet": Format(".parquet", "application/vnd.apache.parquet", "Parquet (exact, for R or pandas)"),
}


def write(frames: Frames, stream: IO[bytes], format: str, *, bom: bool = True) -> None:
    """Write one frame, or batches of one schema. Excel needs the `bom` to read a CSV file as UTF-8."""
    batches = [frames] if isinstance(frames, pl.DataFrame) else frames
    if format == "xlsx":
        write_xlsx(map(_flat, batches), stream)
    else:
        for piece in pieces(batches, format, bom=bom):
            stream.write(piece)


def pieces(batches: Iterable[pl.DataFrame], format: str, *, bom: bool = True) -> Iterator[bytes]:
    """The file's bytes as they are made, in any format but xlsx."""
    if format == "csv":
        return _csv_pieces(map(_flat, batches), bom)
    if format == "jsonl":
        return (_with_iso_times(batch).write_ndjson().encode() for batch in batches)
    if format == "parquet":
        return _parquet_pieces(batches)
    raise InputError(f"“{format}” is not a format. Choose from {', '.join(FORMATS)}.")


def write_file(frames: Frames, path: Path | str) -> None:
    """Write in the format that the name ends in, else CSV. The file appears whole or not at all."""
    path = Path(path)
    suffix = path.suffix.lower()[1:].replace("ndjson", "jsonl")
    format = suffix if suffix in FORMATS else "csv"
    if path.is_dir():
        raise InputError(f"{path} is a folder. Name the file to write.")
    if path.exists() and not path.is_file():
        with path.open("wb") as stream:
            write(frames, stream, format, bom=False)
        return
    path = path.resolve()
    if not path.parent.is_dir():
        raise InputError(f"There is no folder {path.parent} to write {path.name} in.")
    draft = path.with_name(f".{path.name[:40]}.{secrets.token_hex(4)}.part")
    try:
        with draft.open("xb") as stream:
            write(frames, stream, format, bom=False)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def _with_iso_times(frame: pl.DataFrame) -> pl.DataFrame:
    return frame.with_columns(
        column.dt.convert_time_zone("UTC").dt.to_string("%Y-%m-%dT%H:%M:%S%.fZ")
        for column in frame
        if column.dtype == pl.Datetime
    )


def _flat(frame: pl.DataFrame) -> pl.DataFrame:
    """Only strings, numbers and booleans, which is all that a cell can hold."""

    def cells(column: pl.Series) -> pl.Series:
        if column.dtype.is_numeric() or column.dtype == pl.Boolean:
            return column
        if column.dtype == pl.List:
            column = column.cast(pl.List(pl.String)).list.join(" ")
        return column.cast(pl.String)

    flat = pl.DataFrame([cells(column) for column in _with_iso_times(frame)])
    return _with_texts(flat, lambda texts: texts.replace("", None))


def _with_texts(frame: pl.DataFrame, change: Callable[[pl.Series], pl.Series]) -> pl.DataFrame:
    """All columns of strings in one call, since a call costs as much as thousands of cells."""
    texts = [column for column in frame if column.dtype == pl.String]
    stacked, size = change(pl.concat(texts or [pl.Series(dtype=pl.String)], rechunk=True)), frame.height
    changed = {column.name: stacked.slice(place * size, size) for place, column in enumerate(texts)}
    return pl.DataFrame({column.name: changed.get(column.name, column) for column in frame})


def _csv_pieces(batches: Iterator[pl.DataFrame], bom: bool) -> Iterator[bytes]:
    for number, batch in enumerate(batches):
        names = guarded(pl.Series(batch.columns, dtype=pl.String))
        safe = pl.DataFrame(dict(zip(names, _with_texts(batch, guarded), strict=True)))
        buffer = io.BytesIO()
        safe.write_csv(buffer, include_header=number == 0, include_bom=bom and number == 0)
        yield buffer.getvalue()


def _parquet_pieces(batches: Iterable[pl.DataFrame]) -> Iterator[bytes]:
    with tempfile.TemporaryDirectory() as folder:
        parts, rows_a_group = [], MOST_ROWS_A_GROUP
        for number, batch in enumerate(batches):
            parts.append(Path(folder, f"{number}.arrow"))
            batch.write_ipc(parts[-1])
            if size := batch.estimated_size():
                rows_a_group = min(rows_a_group, int(len(batch) * BYTES_A_GROUP // size) + 1)
        whole = Path(folder, "whole.parquet")
        pl.scan_ipc(parts, glob=False).sink_parquet(whole, row_group_size=rows_a_group)
        with whole.open("rb") as written:
            yield from iter(lambda: written.read(1 << 20), b"")
