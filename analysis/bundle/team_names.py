"""Where a project's prose has a name of one of its coders, adjudicators or judges.

"Mark" may be a coder or a verb, so only the person who makes a bundle can say which to replace.
"""

import hashlib
import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from django.db.models import JSONField

from analysis.bundle.format import bundled_rows
from annotation.text.pseudonyms import is_spelt_as_a_word
from topicsite.projects.models import Project, User
from topicsite.stored.registry import Table, registry, tables
from topicsite.stored.shapes import NOTE, PERSON, PROSE, leaves, walk

WRITTEN = {PROSE, NOTE}
SHORTEST_NAME = 2
AROUND = 50


@dataclass(frozen=True)
class Place:
    """One use of a name. Equal texts in one column are one place. `key` is what a form and a bundle keep."""

    key: str
    where: str
    before: str
    spelling: str
    after: str


@dataclass
class Name:
    """`key` stands for all its places."""

    key: str
    name: str
    pseudonym: str
    places: dict[str, Place] = field(default_factory=dict)

    @property
    def is_no_word(self) -> bool:
        return not is_spelt_as_a_word(self.name)


class TeamNames:
    def __init__(self, project: Project) -> None:
        self.project = project
        self._names = {
            name.lower(): Name(_key(name.lower()), name, pseudonym)
            for name, pseudonym in _real_names(project)
        }
        longest_first = "|".join(map(re.escape, sorted(self._names, key=len, reverse=True)))
        self._pattern = re.compile(rf"(?<![^\W_])(?:{longest_first or '(?!)'})(?![^\W_])", re.IGNORECASE)

    def found(self) -> list[Name]:
        """The names that appear, with their places."""
        for table, column, text in self._texts() if self._names else ():
            for use, name in self._uses(text):
                start, end = use.span()
                key, where = (
                    _key(table.name, column, text, start),
                    f"{table.name}: {column}".replace("_", " "),
                )
                before = "…" * (start > AROUND) + text[max(0, start - AROUND) : start]
                after = text[end : end + AROUND] + "…" * (end + AROUND < len(text))
                name.places[key] = Place(key, where, before, use[0], after)
        return [name for name in self._names.values() if name.places]

    def replaced(self, table: Table, column: str, text: str, chosen: Collection[str]) -> str:
        """The text with a pseudonym at each chosen place."""
        changed = text
        for use, name in reversed(self._uses(text)) if chosen else ():
            if name.key in chosen or _key(table.name, column, text, use.start()) in chosen:
                changed = changed[: use.start()] + name.pseudonym + changed[use.end() :]
        return changed

    def _uses(self, text: str) -> list[tuple[re.Match[str], Name]]:
        return [
            (use, name) for use in self._pattern.finditer(text) if (name := self._names.get(use[0].lower()))
        ]

    def _texts(self) -> Iterator[tuple[Table, str, str]]:
        for stored, table in tables():
            for column, shape in stored.columns.items():
                if leaves(shape) & WRITTEN:
                    rows = (table.with_prose or partial(bundled_rows, stored))(self.project).order_by()
                    if not isinstance(stored.model._meta.get_field(column), JSONField):
                        rows = rows.exclude(**{column: ""}).distinct()
                    for value in rows.values_list(column, flat=True):
                        yield from ((table, column, text) for text in _written(value, shape))


def _written(value: Any, shape: Any) -> list[str]:
    texts: list[str] = []
    walk(value, shape, lambda content, leaf: texts.append(leaf) if content in WRITTEN else None)
    return texts


def _key(*parts: object) -> str:
    return hashlib.blake2b(repr(parts).encode(), digest_size=8).hexdigest()


def _real_names(project: Project) -> Iterator[tuple[str, str]]:
    """Each name by which a note could mention someone, with their pseudonym."""
    # Of two people with one name, the one who is declared first wins.
    for stored in reversed(registry()):
        if not stored.pseudonyms:
            continue
        pseudonyms = stored.pseudonyms(project)
        (column,) = (name for name, shape in stored.shapes.items() if shape is PERSON)
        if stored.model._meta.get_field(column).is_relation:
            rows = User.objects.filter(pk__in=pseudonyms).values_list("pk", "username")
        else:
            rows = stored.rows(project).values_list("pk", column, "user__username")
        for key, *names in rows:
            for name in filter(None, names) if key in pseudonyms else ():
                if len(name) >= SHORTEST_NAME and not name.isdigit() and name != pseudonyms[key]:
                    yield name, pseudonyms[key]
