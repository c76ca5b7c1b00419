"""One spelling for each item, coder and label of a votes file, as people and spreadsheets vary them."""

import re
import unicodedata
from collections import defaultdict

import polars as pl

from topicsite.errors import InputError

_MISSING = ("NA", "NaN", "nan", "#N/A", "NULL", "null", "<NA>")
_SPREADSHEET_ERROR = r"^#(DIV/0!|REF!|VALUE!|NUM!|NULL!|NAME\?)$"
_NUMBER = re.compile(r"[+-]?\d{1,15}(\.\d+)?([eE][+-]?\d{1,2})?")
_WHOLE_NUMBER = r"^([+-]?\d+)[.,]0{1,2}$"


def tidied(name: str, answers: pl.DataFrame, notes: list[str]) -> pl.DataFrame:
    """Drop the rows of `line`, `item`, `coder` and `label` that hold no answer, and respell the rest."""
    answers = _with_one_spelling_a_label(name, answers, notes)
    if answers["item"].str.contains(r"[^0-9A-Za-z_-]|^(?i:na|null)").any():
        item = pl.col("item")
        shortest = item.sort_by(item.str.len_bytes(), item).first()
        key = item.str.normalize("NFKC").str.replace(_WHOLE_NUMBER, "$1")
        is_id = ~item.is_in([*_MISSING, "n/a", "N/A"]) & ~item.str.contains(_SPREADSHEET_ERROR)
        varies = answers.select(item.unique()).select(key.n_unique() < pl.len()).item()
        answers = answers.with_columns(pl.when(is_id).then(shortest.over(key) if varies else item))
    return _with_one_spelling_a_coder(answers, notes)


def _folded(text: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split()).removesuffix(".") or text


def _by_frequency(values: pl.Series) -> list[str]:
    counts = values.drop_nulls().alias("value").value_counts()
    return counts.sort("count", "value", descending=[True, False])["value"].to_list()


def _with_one_spelling_a_label(name: str, answers: pl.DataFrame, notes: list[str]) -> pl.DataFrame:
    written = _by_frequency(answers["label"])
    if broken := next((label for label in written if re.match(_SPREADSHEET_ERROR, label)), None):
        line = answers.filter(pl.col("label") == broken)["line"][0]
        raise InputError(f"{name}, line {line}: the label is the spreadsheet error {broken}.")
    plain = {label: re.sub(_WHOLE_NUMBER, r"\1", unicodedata.normalize("NFC", label)) for label in written}
    keys = {label: _label_key(plain[label]) for label in written if label not in _MISSING}
    # Among words, “n/a” may well be a label. Among numbers it is a gap.
    gaps = {"n/a", "-", "?"}
    if any(isinstance(key, float) for key in keys.values()) and all(
        isinstance(key, float) or key in gaps for key in keys.values()
    ):
        keys = {label: key for label, key in keys.items() if key not in gaps}
    if absent := [label for label in written if label not in keys]:
        notes.append(f"“{'”, “'.join(absent)}” was read as no answer.")
    if absent or answers["label"].has_nulls():
        answers = answers.filter(pl.col("label").is_in(list(keys)))
    usual: dict[str | float, str] = {}
    return _respelled(
        answers, "label", {label: usual.setdefault(key, plain[label]) for label, key in keys.items()}, notes
    )


def _label_key(label: str) -> str | float:
    """Whole numbers match by value. Codes such as 1.1 and 1.10, or 01 and 1, stay apart."""
    folded = _folded(label)
    is_whole = _NUMBER.fullmatch(folded) and float(folded).is_integer() and not re.match(r"0\d", folded)
    return float(folded) if is_whole else folded


def _with_one_spelling_a_coder(answers: pl.DataFrame, notes: list[str]) -> pl.DataFrame:
    alike = defaultdict(list)
    for coder in _by_frequency(answers["coder"]):
        alike[_folded(coder)].append(coder)
    spellings = {coder: names[0] for names in alike.values() if len(names) > 1 for coder in names}
    if spellings:
        # “a” and “A” are two people if both answered the same thing.
        asked = [column for column in ("item", "question") if column in answers]
        theirs = answers.filter(pl.col("coder").is_in(list(spellings)))
        names = theirs.group_by(*asked, usual=pl.col("coder").replace(spellings)).agg(
            pl.col("coder").n_unique()
        )
        apart = set(names.filter(pl.col("coder") > 1)["usual"])
        spellings = {coder: usual for coder, usual in spellings.items() if usual not in apart}
    return _respelled(answers, "coder", spellings, notes)


def _respelled(
    answers: pl.DataFrame, column: str, spellings: dict[str, str], notes: list[str]
) -> pl.DataFrame:
    changes = {old: new for old, new in spellings.items() if old != new}
    if not changes:
        return answers
    examples = ", ".join(f"“{old}” as “{new}”" for old, new in list(changes.items())[:5])
    notes.append(f"{column.capitalize()}s that differ only in how they are typed count as one: {examples}.")
    return answers.with_columns(pl.col(column).replace(changes))
