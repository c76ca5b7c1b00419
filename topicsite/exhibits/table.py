from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any

import polars as pl

from topicsite.exhibits import latex
from topicsite.formatting import MISSING, moment, percent, score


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


def share_cell(share: float, digits: int = 0, strong: bool = False) -> Cell:
    return Cell(float(share), text=percent(float(share), digits), strong=strong)


def p_cell(p: float | None, strong: bool = False) -> Cell:
    return Cell(p, text="< 0.001" if p is not None and p < 0.001 else "", strong=strong)


@dataclass
class Table:
    """`rows` hold plain Python values or Cells. `slug` is unique in its page."""

    slug: str
    title: str
    how_to_read: str
    columns: Sequence[str]
    rows: Sequence[Sequence[Any]]
    on_click: str = ""
    """The sentence on where its links lead. A file, which has none, leaves it out."""
    basis: str | None = None
    """Once a `Basis` has marked it, the words that its files must carry."""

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
        rows = [[latex.Text(str(cell), cell.strong) for cell in row] for row in self.cells]
        return latex.table(self.title, self.headings, rows)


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
