"""Tables whose rows name their own columns: JSON and Parquet."""

import json
import math
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import date, time
from functools import partial
from itertools import islice
from typing import TYPE_CHECKING, Any

from annotation.formats import limits
from annotation.formats.decoding import TextFile
from annotation.formats.json_records import json_records, records_as_written
from annotation.formats.nesting import Nesting
from annotation.formats.report import Report
from annotation.formats.sources import Source
from annotation.formats.tables.layout import ABSENT, OpenTable, Rows, column_names
from topicsite.errors import InputError

if TYPE_CHECKING:
    import polars as pl

_RECORDS_SURVEYED = 50


def cell_text(value: Any) -> str:
    """A typed cell as a string. A float too large to be an exact id keeps its exponent, and so shows it."""
    if type(value) is str:
        return value
    if type(value) is bool:
        return "true" if value else "false"
    if value == []:
        return ""
    if value is None or (isinstance(value, float) and math.isnan(value)):
        return ""
    if isinstance(value, float):
        return f"{value:.16e}" if abs(value) >= 1e15 else repr(value).removesuffix(".0")
    if isinstance(value, date | time):
        return value.isoformat()
    if isinstance(value, bytes):
        return value.decode(errors="replace")
    if isinstance(value, list | dict):
        return _to_json(value)
    return str(value)


_to_json = json.JSONEncoder(ensure_ascii=False, default=cell_text, check_circular=False).encode


def open_json_table(
    text: TextFile, known: frozenset[str], sample: int | None = None, *, holds_prose: bool = False
) -> OpenTable:
    """Any record may bring a new key, so the columns come from all of them, or the first `sample`."""
    first_records = (record.value for record in islice(json_records(text, Report()), _RECORDS_SURVEYED))
    nesting = Nesting(first_records, known, holds_prose)
    keys: dict[str, Any] = {}
    first_keys = None
    report = Report()
    for count, (_, record) in enumerate(islice(_json_rows(text, nesting, report), sample), 1):
        keys.update(record)
        if count == _RECORDS_SURVEYED:
            first_keys = list(keys)
        if len(keys) > limits.COLUMNS:
            break
    if not keys:
        first = report.rejected[:1]
        why = f" Line {first[0].line}: {first[0].cause}" if first else ""
        raise InputError(f"{text.name} holds no records.{why}")

    def rows(report: Report) -> Rows:
        if remark := nesting.remark(text.name):
            report.remark(remark)
        for line, record in _json_rows(text, nesting, report):
            yield (
                line,
                [
                    cell if type(cell) is str else ABSENT if cell is None else cell_text(cell)
                    for cell in map(record.get, keys)
                ],
            )

    return OpenTable(
        "JSON table",
        column_names(text.name, list(keys)),
        rows,
        as_written=partial(records_as_written, text, lambda value: len(nesting.rows(value, Report())) == 1),
        marks_missing=True,
        first_columns=first_keys or list(keys),
    )


def _json_rows(text: TextFile, nesting: Nesting, report: Report) -> Iterator[tuple[int, dict[str, Any]]]:
    is_list_of_texts = text.head.lstrip("[ \t\r\n").startswith('"') and text.head.count("[", 0, 5) == 1
    for line, value, raw in json_records(text, report):
        for item in nesting.rows(value, report):
            if isinstance(item, dict):
                yield line, _flat(item)
            elif is_list_of_texts and isinstance(item, str):
                yield line, {"text": item}
            else:
                report.reject(text.name, line, "The record is not a JSON object.", raw)


def _flat(record: dict[str, Any]) -> dict[str, Any]:
    if dict not in map(type, record.values()):
        return record
    flat = {}
    for key, value in record.items():
        if isinstance(value, dict):
            flat.update({f"{key}.{inner}": item for inner, item in _flat(value).items()})
        else:
            flat[key] = value
    return flat


def open_parquet(source: Source) -> OpenTable:
    with _parquet(source) as frame:
        names = frame.collect_schema().names()

    def rows(report: Report) -> Rows:
        number = 0
        with _parquet(source) as frame:
            for batch in frame.collect_batches(chunk_size=10_000):
                for number, row in enumerate(batch.iter_rows(), number + 1):  # noqa: B020
                    yield number, [cell_text(cell).replace("\0", "") for cell in row]

    return OpenTable("Parquet", column_names(source.name, names), rows, marks_missing=True)


@contextmanager
def _parquet(source: Source) -> Iterator["pl.LazyFrame"]:
    import polars as pl

    with source.open() as stream, tempfile.TemporaryFile() as unpacked:
        if stream is not source.upload.handle:
            shutil.copyfileobj(stream, unpacked)
            unpacked.seek(0)
            stream = unpacked
        try:
            frame = pl.scan_parquet(stream)
            while structs := [name for name, kind in frame.collect_schema().items() if kind == pl.Struct]:
                frame = frame.unnest(structs, separator=".")
            yield frame
        except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError, OverflowError) as error:
            cause = str(error).partition("\n")[0]
            raise InputError(f"{source.name} is a damaged Parquet file: {cause}") from error
