"""What one import may hold. Each limit lies above real use and bounds time or memory."""

from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from typing import Any, TypeVar

Item = TypeVar("Item")

MEGABYTE = 1_000_000

FILE_BYTES = 10_000 * MEGABYTE
UNPACKED_BYTES = 20_000 * MEGABYTE
# Real posts pack about 5 to 30 times. Small files are exempt, since they are harmless at any ratio.
PACKING_RATIO = 300
PACKING_RATIO_FROM_BYTES = 32 * MEGABYTE
# A workbook cannot be read in pieces.
WORKBOOK_BYTES = 600 * MEGABYTE
WORKBOOK_CELLS = 20_000_000
ZIP_FILES = 20_000
# A tar file has no index, so each member is searched for from the start.
TAR_FILES = 200
PACKING_DEPTH = 3

POSTS = 2_000_000
COLUMNS = 5_000
TEXT_CHARACTERS = 100_000
NAME_CHARACTERS = 500
ROW_CHARACTERS = 4_000_000
JSON_RECORD_CHARACTERS = 64_000_000
JSON_DEPTH = 200

REJECTED_ROWS_LISTED = 100_000
REJECTED_ROW_CHARACTERS = 2_000

# Of a look at a file's first rows. A cell counts as this many characters more than it has.
SAMPLE_CHARACTERS, CELL_CHARACTERS, FEWEST_SAMPLED = 4_000_000, 20, 25


def first(
    rows: Iterable[tuple[int, Item]],
    count: int,
    cells_of: Callable[[Any], Iterable[str]] = iter,
    on_stopping_short: Callable[[], None] = lambda: None,
    share: float = 1,
) -> Iterator[tuple[int, Item]]:
    """That many of the rows, each with its line, or fewer if they are long or wide."""
    size = 0
    for taken, row in enumerate(islice(rows, count)):
        if size > share * SAMPLE_CHARACTERS and taken >= FEWEST_SAMPLED:
            return on_stopping_short()
        yield row
        lengths = list(map(len, cells_of(row[1])))
        size += sum(lengths) + CELL_CHARACTERS * len(lengths)
