"""Cells that hold several labels: `Money|Family` as the site writes them, `Money, Family` as people do."""

import re
from collections.abc import Collection, Container

from annotation.formats.votes import SEPARATOR

NO_LABEL = "(none)"
"""A multiple-choice answer that ticks nothing. An empty cell would read as no answer."""

_MARK = re.compile(r"([,;\n])")
_MOST_PARTS_A_NAME = 10


def split(cell: str, whole: Container[str] = ()) -> list[str]:
    """A cell's labels. `whole` has, in folded case, the names whose commas are their own."""
    labels = []
    for piece in cell.split(SEPARATOR):
        parts, start = _MARK.split(piece), 0
        while start < len(parts):
            ends = range(min(len(parts), start + 2 * _MOST_PARTS_A_NAME - 1), start, -2)
            end = next(
                (end for end in ends if "".join(parts[start:end]).strip().casefold() in whole), start + 1
            )
            labels.append("".join(parts[start:end]).strip())
            start = end + 1
    return [label for label in labels if label not in ("", NO_LABEL)]


def split_all(cells: Collection[str]) -> dict[str, list[str]]:
    """The labels of each answer to a question, where no codebook lists them."""
    whole: set[str] = set()
    if any(SEPARATOR in cell for cell in cells):
        pieces = {piece.strip().casefold() for cell in cells for piece in cell.split(SEPARATOR)}
        whole = {piece for piece in pieces if not pieces.issuperset(split(piece))}
    return {cell: split(cell, whole) for cell in cells}


def holds_lists(cells: Collection[str]) -> bool:
    """Whether a question's answers are lists. “Yes, mostly” is one label, even beside “Yes”."""
    alone = {cell.casefold() for cell in cells}

    def is_list(parts: list[str]) -> bool:
        known = [part.casefold() in alone for part in parts]
        return len(parts) > 1 and (all(known) or (any(known) and all(part[0].isupper() for part in parts)))

    return any(SEPARATOR in cell or is_list(split(cell)) for cell in cells)
