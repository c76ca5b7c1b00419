import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any

import polars as pl

from topicsite.filters import MISSING, moment, score

LATEX_NAMES = {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "[": "{[}",
    "*": "{*}",
    "α": r"$\alpha$",
    "κ": r"$\kappa$",
}


@dataclass
class Cell:
    """A value with its link and dress. `text` replaces the value on the page and in LaTeX, not in data."""

    value: Any
    url: str = ""
    text: str = ""
    hint: str = ""
    colour: str = ""
    strong: bool = False

    @property
    def is_number(self) -> bool:
        return isinstance(self.value, int | float)

    def __str__(self) -> str:
        if self.text:
            return self.text
        if isinstance(self.value, float):
            return score(self.value)
        if isinstance(self.value, datetime):
            return moment(self.value)
        if type(self.value) is int:
            return f"{self.value:,}"
        return MISSING if self.value is None else str(self.value)


@dataclass
class Table:
    """`rows` hold plain Python values or Cells. `slug` is unique in its page."""

    slug: str
    title: str
    how_to_read: str
    columns: Sequence[str]
    rows: Sequence[Sequence[Any]]

    template_name = "exhibits/table.html"

    @property
    def cells(self) -> list[list[Cell]]:
        return [[value if isinstance(value, Cell) else Cell(value) for value in row] for row in self.rows]

    @property
    def headings(self) -> list[tuple[str, bool]]:
        """Each column's name, and whether it holds numbers."""
        cells = self.cells
        return [(name, any(row[i].is_number for row in cells)) for i, name in enumerate(self.columns)]

    @property
    def data(self) -> pl.DataFrame:
        cells = self.cells
        return pl.DataFrame(
            pl.Series(name, [row[i].value for row in cells], strict=False)
            for i, name in enumerate(distinct_names(self.columns))
        )

    def latex(self) -> str:
        """A table for the booktabs package."""
        alignment = "".join("r" if is_number else "l" for _, is_number in self.headings)
        body = [
            " & ".join(rf"\textbf{{{_latex(cell)}}}" if cell.strong else _latex(cell) for cell in row)
            + r" \\"
            for row in self.cells
        ]
        lines = [
            r"\begin{table}",
            r"\centering",
            rf"\caption{{{_latex(self.title)}}}",
            rf"\begin{{tabular}}{{{alignment}}}",
            r"\toprule",
            " & ".join(map(_latex, self.columns)) + r" \\",
            r"\midrule",
            *body,
            r"\bottomrule",
            r"\end{tabular}",
            r"\end{table}",
        ]
        return "\n".join(lines) + "\n"


def distinct_names(names: Sequence[str]) -> list[str]:
    """Users name labels and columns, so two headings can be equal; the later ones gain a number."""
    distinct: list[str] = []
    for name in names:
        candidate, number = name, 1
        while candidate in distinct:
            number += 1
            candidate = f"{name} ({number})"
        distinct.append(candidate)
    return distinct


def _latex(value: object) -> str:
    one_line = " ".join(str(value).split())
    return re.sub(r"[\\~^<>|\[*ακ&%$#_{}]", lambda hit: LATEX_NAMES.get(hit[0], "\\" + hit[0]), one_line)
