"""Batches of a bounded size, however long or wide their items are."""

from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

Item = TypeVar("Item")
CHARACTERS = 1_000_000


def by_size(
    items: Iterable[Item], size_of: Callable[[Item], int], most: int = CHARACTERS
) -> Iterator[list[Item]]:
    """Each batch ends with the item that brings it to `most`.

    >>> list(by_size(["a", "bc", "defg", "h"], len, 3))
    [['a', 'bc'], ['defg'], ['h']]
    """
    batch, size = [], 0
    for item in items:
        batch.append(item)
        size += size_of(item)
        if size >= most:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


def of_texts(texts: Iterable[str], most: int = CHARACTERS) -> Iterator[list[str]]:
    return by_size(texts, text_size, most)


def text_size(text: str) -> int:
    """Even an empty text costs something."""
    return len(text) + 20
