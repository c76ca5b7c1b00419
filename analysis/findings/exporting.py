"""One archive with every post and all that it was given, for R and pandas."""

import io
import zipfile
from collections.abc import Iterator
from typing import Any

import numpy as np
import polars as pl
from django.template.loader import render_to_string

from analysis.findings.sources import Source, finished_labels
from analysis.runs.models import Run
from analysis.runs.themes import Themes
from analysis.runs.topics import Topics
from annotation.datasets.exporting import post_batches
from annotation.datasets.keys import ABSENT, Lookup
from annotation.datasets.selection import Selection
from topicsite.tables.formulas import GUARD
from topicsite.tables.writing import FORMATS, pieces

OFFERED = ("csv", "parquet", "jsonl")
TERMS = 10


class _Pipe(io.RawIOBase):
    """Holds what the archive has written until it is sent."""

    def __init__(self) -> None:
        self.parts: list[bytes] = []

    def write(self, data: Any) -> int:
        self.parts.append(bytes(data))
        return len(data)

    def taken(self) -> bytes:
        parts, self.parts = self.parts, []
        return b"".join(parts)


def archive(source: Source, selection: Selection, format: str) -> Iterator[bytes]:
    """A zip file as it is written. One that is cut short does not open, so it cannot pass for a whole one."""
    version, dataset = selection.version, selection.version.dataset
    run = source.run or dataset.runs.done().filter(experiment=None).first()
    others: list[Any] = [*reversed(finished_labels(dataset)), *dataset.gold_sets.order_by("number")]
    rows, keys = pl.Series(np.flatnonzero(selection.mask)), selection.keys
    added, about = [], []
    if run:
        themes = Themes(Topics(run))
        own = themes.columns(themes.topics.frame, is_download=True).drop("topic_colour", strict=False)
        added += _aligned(own.rename({"confidence": "topic_confidence"}), keys)
        about.append(
            (
                "topic",
                f"{run}, {themes.basis.words}. Topic -1 is unassigned; a post that the run lacks has none",
            )
        )
    for each in others:
        own = each.categories.columns(each.categories.frame, is_download=True)
        own = own.rename({name: f"{name}_{each.pk}" for name in own.columns if name.startswith("model_")})
        added += _aligned(own, keys)
        about.append((own.columns[1], str(each)))

    def posts(count: int | None = None) -> Iterator[pl.DataFrame]:
        return post_batches(version, rows[:count], pl.DataFrame(added)[:count], is_typed=True)

    tables = {"posts": (next(posts(0)), posts())}
    if run:
        topics = topic_table(run, keys)
        tables["topics"] = topics, iter([topics])
    extension = FORMATS[format].extension
    context = {
        "format": format,
        "tables": {name: "".join(map(_letter, head.dtypes)) for name, (head, _) in tables.items()},
        "selection": selection,
        "about": about,
        "guard": GUARD,
    }

    def written() -> Iterator[bytes]:
        pipe = _Pipe()
        with zipfile.ZipFile(pipe, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as folder:
            for name in ("README.txt", "read.R", "read.py"):
                folder.writestr(name, render_to_string(f"findings/archive/{name}.txt", context))
            for name, (_, batches) in tables.items():
                with folder.open(name + extension, "w", force_zip64=True) as member:
                    for piece in pieces(batches, format):
                        member.write(piece)
                        yield pipe.taken()
        yield pipe.taken()

    return written()


def _aligned(columns: pl.DataFrame, keys: pl.Series) -> list[pl.Series]:
    rows = pl.Series(Lookup(columns["key"])(keys)).replace(ABSENT, None)
    return [each.gather(rows) for each in columns.drop("key")]


def topic_table(run: Run, keys: pl.Series) -> pl.DataFrame:
    """`posts` counts those with these keys."""
    topics = Topics(run)
    themes = {topic.number: theme for theme in Themes(topics) for topic in theme.members}
    sizes = np.bincount(topics.numbers(keys) + 1, minlength=topics.count + 1)[1:]
    schema: dict[str, Any] = {
        "topic": pl.Int64,
        "topic_name": pl.String,
        "theme": pl.Int64,
        "theme_name": pl.String,
        "posts": pl.Int64,
        "terms": pl.String,
        "stability": pl.Float64,
        "colour": pl.String,
    }
    rows = [
        (
            each.number,
            each.name,
            *((theme.number, theme.name) if (theme := themes.get(each.number)) else (None, None)),
            sizes[each.number],
            ", ".join(each.words[:TERMS]),
            each.trust and each.trust.stability,
            each.colour,
        )
        for each in topics
    ]
    return pl.DataFrame(rows, schema, orient="row")


def _letter(kind: pl.DataType) -> str:
    """As readr names a column's type. Its whole numbers end at 2^31."""
    return "d" if kind.is_numeric() else "T" if kind == pl.Datetime else "c"
