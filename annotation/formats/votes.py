"""Files of labels: a row a vote, a column a coder, or a crowd platform's batch results."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np
import polars as pl

from annotation.formats.crowd import Batch, Mapping, is_batch, read_batch
from annotation.formats.tables.frame import read_frame
from annotation.formats.tables.layout import find_column
from annotation.formats.vote_columns import CODER_PREFIX, KNOWN_NAMES, Columns, find_columns, is_own_export
from annotation.formats.vote_spellings import tidied
from annotation.stats.votes import Codes, Votes
from topicsite.errors import InputError

SEPARATOR = "|"
"""Between the labels of a multiple-choice answer."""

_SUMMARY_ROW = r"(?i)^(grand )?(totals?|sum|mean|average):?$"
_ROUNDED_ID = r"^\d(?:[.,]\d+)?[eE]\+\d+$"
_DETAILS = {
    "time": ("time", "labelled at", "timestamp"),
    "note": ("note", "notes", "comment"),
    "codebook_version": ("codebook_version",),
}


class Row(NamedTuple):
    """One answer. What the file does not give is the empty string."""

    item: str
    coder: str
    question: str
    label: str
    time: str
    note: str
    codebook_version: str


@dataclass(frozen=True)
class VotesFile:
    """The answers in a file, with the `columns` of its `header` that were read and `notes` for the user."""

    name: str
    header: list[str]
    columns: Columns
    notes: list[str]
    questions: list[str]
    _answers: pl.DataFrame

    def votes(self, question: str | None = None) -> Votes:
        """The votes on one question, which has to be named if the file has several."""
        if question is None and len(self.questions) > 1:
            raise InputError(
                f"{self.name} holds {len(self.questions):,} questions: {', '.join(self.questions[:10])}. "
                "Choose one with --question."
            )
        answers = self._answers
        if question is not None:
            if question not in self.questions:
                known = ", ".join(self.questions[:10]) or "it names none"
                raise InputError(f"{self.name} has no question “{question}” ({known}).")
            if len(self.questions) > 1:
                answers = answers.filter(pl.col("question") == question)
        with ThreadPoolExecutor() as threads:
            encoded = threads.map(_encode, answers.select("item", "coder", "label").get_columns())
        (item, items), (coder, coders), (label, labels) = encoded
        return Votes(item, coder, label, items, coders, labels)

    def rows(self) -> Iterator[Row]:
        """Every answer that counts, in the file's order."""
        fields = [pl.col(name) if name in self._answers else pl.lit("").alias(name) for name in Row._fields]
        return map(Row._make, self._answers.select(fields).fill_null("").iter_rows())


def read_votes(path: Path | str, columns: Columns | None = None, name: str | None = None) -> VotesFile:
    """Read a table of votes. `name` is what messages call the file."""
    table = read_frame(path, KNOWN_NAMES)
    name = name or table.name
    if table.rejected:
        raise InputError(f"{name}, line {table.rejected[0].line}: {table.rejected[0].cause}")
    cells, lines = table.cells, table.lines
    if cells.is_empty():
        raise InputError(f"{name} has a header but no rows.")
    columns = columns or Columns()
    if is_batch(cells.columns):
        columns, answers, notes = _from_batch(read_batch(path, name), columns)
    else:
        columns = find_columns(name, cells, table.has_header, columns)
        answers, notes = (_from_wide if columns.coders else _from_long)(cells, lines, columns), []
    notes = [*table.notes, _reading(columns), *notes]
    if len(answers) and answers["item"].tail(1).str.contains(_SUMMARY_ROW).any():
        notes.append(f"The last row, “{answers['item'][-1]}”, was left out.")
        answers = answers.filter(pl.col("line") != answers["line"][-1])
    # The site writes labels as the codebook has them, where “NA” may be North America.
    answers = answers.drop_nulls("label") if is_own_export(cells) else tidied(name, answers, notes)
    if answers.is_empty():
        raise InputError(f"{name} holds no labels.")
    for part in ("item", "coder"):
        if answers[part].has_nulls():
            line = answers.filter(pl.col(part).is_null())["line"][0]
            raise InputError(f"{name}, line {line} has a label but no {part}. Fill it in or remove the row.")
    answers = _first_answers(name, answers, notes)
    questions = answers["question"].unique(maintain_order=True).to_list() if columns.question else [""]
    return VotesFile(name, cells.columns, columns, notes, questions, answers)


def _encode(values: pl.Series, seed: int = 0) -> tuple[Codes, list[str]]:
    """Number the values as they first appear. For many, sorting hashes is far quicker than grouping."""
    if values.head(1000).n_unique() < 100:
        names = values.unique(maintain_order=True)
        return values.cast(pl.Enum(names)).to_physical().to_numpy().astype(np.int64), names.to_list()
    hashes = values.hash(seed).to_numpy()
    order = np.argsort(hashes)
    is_new = np.concatenate([[True], np.diff(hashes[order]) != 0])
    firsts = np.minimum.reduceat(order, np.flatnonzero(is_new))
    is_first = np.zeros(len(values), dtype=bool)
    is_first[firsts] = True
    codes = np.empty(len(values), dtype=np.int64)
    codes[order] = (np.cumsum(is_first)[firsts] - 1)[np.cumsum(is_new) - 1]
    names = values.filter(is_first)
    return (codes, names.to_list()) if (names.gather(codes) == values).all() else _encode(values, seed + 1)


def _reading(columns: Columns) -> str:
    items = f"items from “{columns.item}”" if columns.item else "each row as an item"
    if columns.coders:
        return f"Read {items}, and coders from the columns “{'”, “'.join(columns.coders)}”."
    return f"Read {items}, coders from “{columns.coder}” and labels from “{columns.label}”."


def _from_long(cells: pl.DataFrame, lines: pl.Series, columns: Columns) -> pl.DataFrame:
    answers = {
        "line": lines,
        "item": cells[columns.item],
        "coder": cells[columns.coder],
        "label": cells[columns.label],
    }
    if columns.question:
        answers["question"] = cells[columns.question].fill_null("")
    for detail, names in _DETAILS.items():
        if (position := find_column(cells.columns, names)) is not None:
            answers[detail] = cells.to_series(position)
    return pl.DataFrame(answers)


def _from_wide(cells: pl.DataFrame, lines: pl.Series, columns: Columns) -> pl.DataFrame:
    items = (
        cells[columns.item] if columns.item else pl.int_range(1, len(cells) + 1, eager=True).cast(pl.String)
    )
    rows = pl.DataFrame({"line": lines, "item": items})
    if columns.question:
        rows = rows.with_columns(question=cells[columns.question].fill_null(""))
    each = [
        rows.with_columns(
            coder=pl.lit(column.removeprefix(CODER_PREFIX).strip()), label=cells[column]
        ).drop_nulls("label")
        for column in columns.coders
    ]
    return pl.concat(each).sort("line", maintain_order=True)


def _from_batch(batch: Batch, given: Columns) -> tuple[Columns, pl.DataFrame, list[str]]:
    guess = batch.suggest() or Mapping("HITId", "")
    mapping = Mapping(given.item or guess.item, given.label or guess.answer, guess.story)
    if batch.assignments and not mapping.answer:
        choices = ", ".join([column for column in batch.columns if column.startswith("Answer.")][:10])
        raise InputError(f"Name the column of {batch.name} that holds the answers, with --label: {choices}.")
    rows = [
        (found.line, f"{found.story} {found.item}".strip(), found.worker, found.value)
        for found in batch.answers(mapping)
    ]
    schema = pl.Schema({"line": pl.Int64(), "item": pl.String(), "coder": pl.String(), "label": pl.String()})
    notes = [f"Rejected assignments, left out: {batch.rejected:,}."] if batch.rejected else []
    return Columns(mapping.item, "WorkerId", mapping.answer), pl.DataFrame(rows, schema, orient="row"), notes


def _first_answers(name: str, answers: pl.DataFrame, notes: list[str]) -> pl.DataFrame:
    asked = answers.select(column for column in ("item", "coder", "question") if column in answers)
    if np.diff(np.sort(asked.hash_rows().to_numpy())).all():
        return answers
    first = asked.to_struct().is_first_distinct()
    repeats = answers.filter(~first)
    if len(rounded := repeats.filter(pl.col("item").str.contains(_ROUNDED_ID))):
        raise InputError(
            f"{name}, line {rounded['line'][0]}: a spreadsheet has rounded the id to "
            f"{rounded['item'][0]}, so items can no longer be told apart. "
            "Export the ids as text, or name another column with --item."
        )
    if len(repeats):
        notes.append(
            f"Repeated answers of a coder to one item: {len(repeats):,}, "
            f"the first on line {repeats['line'][0]}. Only a coder's first answer counts."
        )
    return answers.filter(first)
