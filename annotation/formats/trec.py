"""TREC qrels (`topic 0 document grade`) and run files (`topic Q0 document rank score tag`)."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import polars as pl

from topicsite.errors import InputError

_QRELS = ("topic", "iteration", "document", "grade")
_RUN = ("topic", "Q0", "document", "rank", "score", "tag")


def read_qrels(path: Path) -> dict[str, dict[str, int]]:
    """Each topic's grade for each judged document."""
    lines = _fields(path, _QRELS)
    _refuse(path, lines.filter(pl.col("rest").is_not_null()), "has more than 4 fields. Give the qrels first")
    lines = lines.with_columns(number=pl.col("grade").cast(pl.Float64, strict=False))
    whole = (pl.col("number").cast(pl.Int64, strict=False) == pl.col("number")).fill_null(False)
    _refuse(path, lines.filter(~whole), "has the grade “{grade}”, which is not a whole number")
    lines = lines.unique(["topic", "document", "number"], keep="first", maintain_order=True)
    _refuse(path, _repeated(lines), "gives document {document} of topic {topic} a second, different grade")
    topics = lines.group_by("topic", maintain_order=True).agg("document", pl.col("number").cast(pl.Int64))
    return {topic: dict(zip(names, grades, strict=True)) for topic, names, grades in topics.iter_rows()}


def read_run(path: Path, depth: int) -> dict[str, list[str]]:
    """Each topic's best `depth` documents: by falling score, then by falling id. Ranks are ignored."""
    lines = _fields(path, _RUN).with_columns(number=pl.col("score").cast(pl.Float64, strict=False))
    unusable = pl.col("number").is_nan().fill_null(True)
    _refuse(path, lines.filter(unusable), "has the score “{score}”, which is not a number such as 2.5")
    _refuse(path, _repeated(lines), "lists document {document} for topic {topic} a second time")
    best = (
        lines.filter(pl.col("number") >= pl.col("number").top_k(depth).min().over("topic"))
        .sort("number", "document", descending=True)
        .group_by("topic")
        .agg(pl.col("document").head(depth))
    )
    return dict(best.iter_rows())


def qrels_text(qrels: Mapping[Any, Mapping[Any, int]]) -> str:
    return "".join(
        f"{_word(topic)} 0 {_word(document)} {grade}\n"
        for topic, judged in qrels.items()
        for document, grade in judged.items()
    )


def run_text(lists: Mapping[Any, Sequence[Any]], system: Any) -> str:
    """One system's ranked lists, with scores that fall strictly so that no reader reorders them."""
    return "".join(
        f"{_word(topic)} Q0 {_word(document)} {rank} {len(documents) - rank + 1} {_word(system)}\n"
        for topic, documents in lists.items()
        for rank, document in enumerate(documents, 1)
    )


def _word(name: Any) -> str:
    """A name as one field: what would split it or start a comment is percent-encoded."""
    return re.sub(r"[\s%]|^#", lambda found: "".join(f"%{byte:02X}" for byte in found[0].encode()), str(name))


def _fields(path: Path, names: tuple[str, ...]) -> pl.DataFrame:
    try:
        text = path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise InputError(f"{path.name} is not UTF-8 text. Unpack it, or save it again as UTF-8.") from None
    line = pl.col("text")
    lines = (
        pl.Series("text", [text.replace("\t", " ")])
        .str.split("\n")
        .explode()
        .to_frame()
        .with_row_index("line", 1)
        .lazy()
        .with_columns(line.str.strip_chars().str.replace_all(" {2,}", " "))
        .filter((line != "") & ~line.str.starts_with("#"))
        .select("line", line.str.splitn(" ", len(names) + 1).struct.rename_fields([*names, "rest"]))
        .unnest("text")
        .collect()
    )
    if lines.is_empty():
        raise InputError(f"{path.name} is empty.")
    layout = f"lacks a field. A line reads “{' '.join(names)}”, with spaces or tabs between"
    _refuse(path, lines.filter(pl.col(names[-1]).is_null()), layout)
    return lines


def _repeated(lines: pl.DataFrame) -> pl.DataFrame:
    pair = pl.struct("topic", "document")
    if lines.select(pair.hash().n_unique()).item() == len(lines):
        return lines.clear()
    return lines.filter(~pair.is_first_distinct())


def _refuse(path: Path, faulty: pl.DataFrame, fault: str) -> None:
    if not faulty.is_empty():
        first = faulty.row(0, named=True)
        raise InputError(f"Line {first['line']} of {path.name} {fault.format_map(first)}.")
