"""The answers in one table of votes, whatever its layout."""

from dataclasses import dataclass
from pathlib import Path

import polars as pl

from annotation.formats.crowd import Batch, Mapping, is_batch, read_batch
from annotation.formats.tables.frame import Frame
from annotation.formats.tables.layout import find_column
from annotation.formats.vote_columns import CODER_PREFIX, DECISIONS, Columns, find_columns, is_own_export
from annotation.formats.vote_spellings import tidied
from topicsite.errors import InputError

ADJUDICATOR = "\0"
"""The coder of a decision. No cell can hold it."""

_SUMMARY_ROW = r"(?i)^(grand )?(totals?|sum|mean|average):?$"
_DETAILS = {
    "time": ("time", "labelled at", "timestamp"),
    "note": ("note", "notes", "comment"),
    "codebook_version": ("codebook_version",),
}
_OWN_DETAILS = {"flagged": ("flagged",), "round": ("round",)}


class NoVotesError(InputError):
    """The table is about something else, or has not been filled in."""


@dataclass
class VoteTable:
    """`answers` has `line`, `item`, `coder` and `label`. The coder is empty where the table names none."""

    header: list[str]
    columns: Columns
    answers: pl.DataFrame
    notes: list[str]


def read_vote_table(path: Path | str, name: str, table: Frame, given: Columns) -> VoteTable:
    cells, lines = table.cells, table.lines
    if is_batch(cells.columns):
        _require_whole(name, table)
        columns, answers, notes = _from_batch(read_batch(path, name), given)
    else:
        try:
            if cells.is_empty():
                raise InputError(f"{name} has a header but no rows.")
            columns = find_columns(name, cells, table.has_header, given)
        except InputError as error:
            raise NoVotesError(_first_broken_row(name, table) or str(error)) from error
        _require_whole(name, table)
        answers, notes = (_from_wide if columns.coders else _from_long)(cells, lines, columns), []
    notes = [*table.notes, _reading(columns), *notes]
    if len(answers) and answers["item"].tail(1).str.contains(_SUMMARY_ROW).any():
        notes.append(f"The last row, “{answers['item'][-1]}”, was left out.")
        answers = answers.filter(pl.col("line") != answers["line"][-1])
    if is_own_export(cells):
        # The site writes labels as the codebook has them, where “NA” may be North America.
        answers = answers if columns.coders else _still_standing(cells, answers, notes)
    else:
        answers = tidied(name, answers, notes)
    if answers.is_empty():
        raise NoVotesError(f"{name} holds no labels.")
    for part in ("item", "coder"):
        if answers[part].has_nulls():
            line = answers.filter(pl.col(part).is_null())["line"][0]
            raise InputError(f"{name}, line {line} has a label but no {part}. Fill it in or remove the row.")
    return VoteTable(cells.columns, columns, answers, notes)


def _first_broken_row(name: str, table: Frame) -> str:
    return f"{name}, line {table.rejected[0].line}: {table.rejected[0].cause}" if table.rejected else ""


def _require_whole(name: str, table: Frame) -> None:
    if fault := _first_broken_row(name, table):
        raise InputError(fault)


def _reading(columns: Columns) -> str:
    items = f"items from “{columns.item}”" if columns.item else "each row as an item"
    if columns.coders:
        return f"Read {items}, and coders from the columns “{'”, “'.join(columns.coders)}”."
    coders = f", coders from “{columns.coder}”" if columns.coder else ""
    return f"Read {items}{coders} and labels from “{columns.label}”."


def _from_long(cells: pl.DataFrame, lines: pl.Series, columns: Columns) -> pl.DataFrame:
    answers = {
        "line": lines,
        "item": cells[columns.item],
        "coder": cells[columns.coder] if columns.coder else pl.repeat("", len(cells), eager=True),
        "label": cells[columns.label],
    }
    if columns.question:
        answers["question"] = cells[columns.question].fill_null("")
    for detail, names in (_DETAILS | (_OWN_DETAILS if is_own_export(cells) else {})).items():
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
    if is_own_export(cells) and "round" in cells:
        rows = rows.with_columns(cells["round"])
    coders = {column: column.removeprefix(CODER_PREFIX).strip() for column in columns.coders}
    if (position := find_column(cells.columns, DECISIONS)) is not None:
        coders.setdefault(cells.columns[position], ADJUDICATOR)
    each = [
        rows.with_columns(coder=pl.lit(coder), label=cells[column]).drop_nulls("label")
        for column, coder in coders.items()
    ]
    return pl.concat(each).sort("line", maintain_order=True)


def _still_standing(cells: pl.DataFrame, answers: pl.DataFrame, notes: list[str]) -> pl.DataFrame:
    """Of the site's long or history export, the answers that were neither undone nor changed."""
    stands = pl.col("label").is_not_null()
    if cells.columns[10:11] == ["is_current"]:
        stands &= cells["is_current"][: len(answers)].str.to_lowercase() != "false"
    elif cells.columns[8:9] == ["status"] and "round" in answers:
        is_labelled = (pl.col("status") == "labelled").fill_null(True)
        last_taken_back = pl.col("line").filter(~is_labelled).max().over("item", "coder", "round")
        answers = answers.with_columns(cells["status"][: len(answers)])
        stands &= pl.col("line") > last_taken_back.fill_null(0)
    asked = [column for column in ("item", "coder", "question") if column in answers]
    kept = answers.filter(stands).unique(asked, keep="last", maintain_order=True)
    if left_out := len(answers) - len(kept):
        notes.append(f"Skips, and answers that were undone or changed, left out: {left_out:,}.")
    return kept


def _from_batch(batch: Batch, given: Columns) -> tuple[Columns, pl.DataFrame, list[str]]:
    guess = batch.suggest() or Mapping("HITId", "")
    mapping = Mapping(given.item or guess.item, given.label or guess.answer, guess.story)
    if batch.assignments and not mapping.answer:
        choices = ", ".join([column for column in batch.columns if column.startswith("Answer.")][:10])
        raise InputError(f"Name the column of {batch.name} that holds the answers, with --label: {choices}.")
    rows = [
        (found.line, f"{found.story} {found.item}".strip(), found.outside_id, found.value)
        for found in batch.answers(mapping)
    ]
    schema = pl.Schema({"line": pl.Int64(), "item": pl.String(), "coder": pl.String(), "label": pl.String()})
    notes = [f"Rejected assignments, left out: {batch.rejected:,}."] if batch.rejected else []
    return Columns(mapping.item, "WorkerId", mapping.answer), pl.DataFrame(rows, schema, orient="row"), notes
