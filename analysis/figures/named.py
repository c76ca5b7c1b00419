from typing import Protocol


class Named(Protocol):
    """What a figure needs of a topic, a theme or a label."""

    @property
    def number(self) -> int: ...

    @property
    def name(self) -> str: ...

    @property
    def size(self) -> int: ...

    @property
    def colour(self) -> str: ...
