"""Lays a table out for LaTeX, so that it fits an `article` page with no package but booktabs.

Lengths are in ems of the table's type, unless they are named as points. `em` is the points in one.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import zip_longest

from topicsite.exhibits.latex_text import Text, set_up_for, stretch_for

PAGE_POINTS = 345
GAP_POINTS = 8
NORMAL_POINTS, SMALL_POINTS = 10, 8
LEADING = 1.2
# This leaves room on the page for a caption.
BLOCK_POINTS = 440
MOST_CELL_LINES = 14
# A column is not squeezed below this, if it has so much to hold.
TEXT_WIDTH = 11

Cells = Sequence[Text]


@dataclass
class Column:
    cells: list[Text]
    heading: Text
    is_number: bool

    def __post_init__(self) -> None:
        body = max((cell.width for cell in self.cells), default=0)
        longest_word = max(cell.longest_word for cell in (self.heading, *self.cells))
        self.most = max(body, self.heading.width, 1)
        wrapped = max(body, longest_word, self.heading.width / 3, 1)
        self.least = min(wrapped, TEXT_WIDTH)


def table(title: str, headings: Sequence[tuple[str, bool]], rows: Sequence[Cells]) -> str:
    """`headings` has each column's name, and whether it holds numbers."""
    columns = [
        Column([row[place] for row in rows], Text(name), is_number)
        for place, (name, is_number) in enumerate(headings)
    ]
    caption = Text(title)
    texts = [caption, *(text for column in columns for text in (column.heading, *column.cells))]
    stretch = stretch_for(texts)
    points = NORMAL_POINTS if _fits(columns, NORMAL_POINTS * stretch) else SMALL_POINTS
    em, most_lines = points * stretch, BLOCK_POINTS / (LEADING * points)
    blocks = [block for some in _side_by_side(columns, em) for block in _tabulars(some, em, most_lines)]
    head = [
        *set_up_for(texts),
        r"\centering",
        rf"\caption{{{caption.latex(2 * TEXT_WIDTH)}}}",
        rf"\fontsize{{{points}}}{{{LEADING * points:g}}}\selectfont",
        rf"\setlength{{\tabcolsep}}{{{GAP_POINTS / 2:g}pt}}",
    ]
    if len(blocks) == 1:
        return "\n".join([r"\begin{table}", *head, *blocks, r"\end{table}", ""])
    # A float cannot run over pages, and LaTeX can keep only a few dozen of them waiting.
    start = [r"\par\bigskip\begingroup", r"\expandafter\def\csname @captype\endcsname{table}"]
    body = "\n\\par\\bigskip\n".join(blocks)
    return "\n".join([*start, *head, r"\nopagebreak", body, r"\par\endgroup\bigskip", ""])


def _room(count: int, em: float) -> float:
    return (PAGE_POINTS - 1 - GAP_POINTS * (count - 1)) / em


def _fits(columns: Sequence[Column], em: float) -> bool:
    return sum(column.least for column in columns) <= _room(len(columns), em)


def _side_by_side(columns: list[Column], em: float) -> Iterator[list[Column]]:
    """As many columns at a time as fit, each time with the first, which names the rows."""
    some = columns[:2]
    for column in columns[2:]:
        if not _fits([*some, column], em):
            yield some
            some = columns[:1]
        some = [*some, column]
    yield some


def _widths(columns: list[Column], em: float) -> list[float]:
    """The room that is left over goes to the columns by how much more each could use."""
    spare = _room(len(columns), em) - sum(column.least for column in columns)
    wanted = sum(column.most - column.least for column in columns)
    share = min(1, spare / wanted) if wanted else 1
    return [column.least + share * (column.most - column.least) for column in columns]


def _tabulars(columns: list[Column], em: float, most_lines: float) -> Iterator[str]:
    widths = _widths(columns, em)
    wraps = [width < column.most - 1e-6 for column, width in zip(columns, widths, strict=True)]
    kinds = "".join(
        f"p{{{width * em:.1f}pt}}" if is_wrapped else "r" if column.is_number else "l"
        for column, width, is_wrapped in zip(columns, widths, wraps, strict=True)
    )

    def lines(row: Cells) -> Iterator[tuple[str, int]]:
        """The row's source and height. Cells that could be higher than the page go on in further rows."""
        cut = [text.pieces(width, MOST_CELL_LINES) for text, width in zip(row, widths, strict=True)]
        for pieces in zip_longest(*cut, fillvalue=(Text(""), 1)):
            cells = [
                (r"\raggedleft " if column.is_number else r"\raggedright ") * is_wrapped + text.latex(width)
                for (text, _), column, width, is_wrapped in zip(pieces, columns, widths, wraps, strict=True)
            ]
            # In a ragged cell, \\ would end the line and not the row.
            end = r" \tabularnewline" if wraps[-1] else r" \\"
            yield " & ".join(cells) + end, max(height for _, height in pieces)

    (heading, heading_height), *heading_rest = lines([column.heading for column in columns])
    rows = zip(*(column.cells for column in columns), strict=True)
    pages: list[list[str]] = [[]]
    used = heading_height
    for source, height in (*heading_rest, *(line for row in rows for line in lines(row))):
        if used + height > most_lines:
            pages.append([])
            used = heading_height
        pages[-1].append(source)
        used += height
    for page in pages:
        top = [rf"\begin{{tabular}}{{@{{}}{kinds}@{{}}}}", r"\toprule", heading, r"\midrule"]
        yield "\n".join([*top, *page, r"\bottomrule", r"\end{tabular}"])
