"""Files of labels: a row a vote, a column or a sheet a coder, or a crowd platform's batch results."""

import re
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np
import polars as pl

from annotation.formats.tables.frame import read_frame
from annotation.formats.tables.layout import find_column
from annotation.formats.vote_columns import DECISIONS, KNOWN_NAMES, Columns
from annotation.formats.vote_spellings import tidied
from annotation.formats.vote_tables import ADJUDICATOR, NoVotesError, VoteTable, read_vote_table
from annotation.stats.votes import Codes, Votes
from topicsite.errors import InputError

SEPARATOR = "|"
"""Between the labels of a multiple-choice answer."""

_ROUNDED_ID = r"^\d(?:[.,]\d+)?[eE]\+\d+$"
_ABOUT_THE_WORK = re.compile(r"code ?book|instruction|guideline|read ?me|legend|definition", re.IGNORECASE)
_NOBODY = re.compile(
    r"(?:sheet|tabelle|feuil|hoja|book|label+(?:s|ed)?|votes?|answers?|annotations?|cod(?:ed|es|ing)|data"
    r"|posts|tweets|sample|export|upload|results?|file|my|[\W\d_])*",
    re.IGNORECASE,
)


class VoteRow(NamedTuple):
    """One answer. What the file does not give is the empty string."""

    item: str
    coder: str
    question: str
    label: str
    time: str
    note: str
    codebook_version: str
    flagged: str = ""
    round: str = ""


@dataclass(frozen=True)
class VotesFile:
    """The answers in a file, with the `columns` of its `header` that were read and `notes` for the user.

    `named_after_file` is the one coder of a file that names none; it is empty otherwise.
    """

    name: str
    header: list[str]
    columns: Columns
    notes: list[str]
    questions: list[str]
    named_after_file: str
    _answers: pl.DataFrame
    _decisions: pl.DataFrame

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

    def rows(self) -> Iterator[VoteRow]:
        """Every answer that counts, in the file's order."""
        return _rows(self._answers)

    def decisions(self) -> Iterator[VoteRow]:
        """An adjudicator's answers, which are no coder's."""
        return _rows(self._decisions.drop("coder"))


def read_votes(
    path: Path | str, columns: Columns | None = None, name: str | None = None, coder: str = ""
) -> VotesFile:
    """Read a table of votes, or every sheet of a workbook.

    `name` is what messages call the file. Labels for which it names no coder are those of `coder`, or
    else go by the name of their sheet or of the file.
    """
    table, given = read_frame(path, KNOWN_NAMES), columns or Columns()
    name, notes = name or table.name, list[str]()
    if len(table.sheets) > 1:
        tables = _sheets(path, name, table.sheets, given, notes)
    else:
        tables = {"".join(table.sheets): read_vote_table(path, name, table, given)}
    first = next(iter(tables.values()))
    notes = [*dict.fromkeys(note for each in tables.values() for note in each.notes), *notes]

    coders = {
        sheet: ADJUDICATOR if len(tables) > 1 and find_column([sheet], DECISIONS) == 0 else coder or sheet
        for sheet, each in tables.items()
        if not (each.columns.coder or each.columns.coders)
    }
    named_after_file = ""
    if len(coders) == 1 and not coder and says_nothing(*coders.values()):
        named_after_file = re.sub(r"\.\w{2,7}(\.(gz|bz2|xz|zst|zip))?$", "", name)
        coders = dict.fromkeys(coders, named_after_file)
    if people := dict.fromkeys(each for each in coders.values() if each != ADJUDICATOR):
        notes.append(f"No column names the coder, so the labels count as those of “{'”, “'.join(people)}”.")

    answers = _first_answers(name, _joined(name, tables, coders, notes), notes)
    is_decision = answers["coder"] == ADJUDICATOR
    decisions, answers = answers.filter(is_decision), answers.filter(~is_decision)
    if answers.is_empty():
        raise InputError(f"{name} holds no coder's labels.")
    questions = answers["question"].unique(maintain_order=True).to_list() if "question" in answers else [""]
    return VotesFile(
        name, first.header, first.columns, notes, questions, named_after_file, answers, decisions
    )


def says_nothing(name: str) -> bool:
    """Whether a file's or a sheet's name is a stock one, such as “Sheet1” or “labels (2)”."""
    return bool(_NOBODY.fullmatch(name))


def _sheets(
    path: Path | str, name: str, sheets: list[str], given: Columns, notes: list[str]
) -> dict[str, VoteTable]:
    tables, causes = {}, []
    for sheet in (each for each in sheets if not _ABOUT_THE_WORK.search(each)):
        try:
            table = read_frame(path, KNOWN_NAMES, sheet)
        except InputError as error:
            causes.append(str(error))
            continue
        try:
            tables[sheet] = read_vote_table(path, f"{name}, sheet “{sheet}”", table, given)
        except NoVotesError as error:
            causes.append(str(error))
    if not tables:
        raise InputError(causes[0] if causes else f"{name} has no sheet of labels.")
    notes.append(f"Sheets read: “{'”, “'.join(tables)}”.")
    if left_out := [sheet for sheet in sheets if sheet not in tables]:
        notes.append(f"Sheets in which no labels were found: “{'”, “'.join(left_out)}”.")
    return tables


def _joined(
    name: str, tables: dict[str, VoteTable], coders: dict[str, str], notes: list[str]
) -> pl.DataFrame:
    parts = {
        sheet: each.answers.with_columns(coder=pl.lit(coders[sheet])) if sheet in coders else each.answers
        for sheet, each in tables.items()
    }
    if len(parts) == 1:
        return next(iter(parts.values()))
    answers = pl.concat(
        (part.with_columns(sheet=pl.lit(sheet)) for sheet, part in parts.items()), how="diagonal"
    )
    answers = tidied(name, answers, notes)
    if "question" in answers:
        return answers.with_columns(pl.col("question").fill_null(""))
    # Where the same coders answer the same items on each sheet, each sheet is a question.
    repeats = answers.n_unique(["item", "coder", "sheet"]) - answers.n_unique(["item", "coder"])
    return answers.rename({"sheet": "question"}) if not coders and 4 * repeats > len(answers) else answers


def _rows(answers: pl.DataFrame) -> Iterator[VoteRow]:
    fields = [pl.col(name) if name in answers else pl.lit("").alias(name) for name in VoteRow._fields]
    return map(VoteRow._make, answers.select(fields).fill_null("").iter_rows())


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
