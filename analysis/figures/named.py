from typing import Protocol


class DrawnGroup(Protocol):
    @property
    def name(self) -> str: ...

    @property
    def size(self) -> int: ...

    @property
    def colour(self) -> str: ...


class Named(DrawnGroup, Protocol):
    """What a figure needs of a topic, a theme or a label."""

    @property
    def number(self) -> int: ...
