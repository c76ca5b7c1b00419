"""What the apps store. Each lists a `Stored` for every model of its own, as `STORED` in its `stored.py`."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cache, cached_property
from importlib import import_module
from typing import Any, cast

from django.apps import apps
from django.conf import settings
from django.db import models
from django.db.models import Model, QuerySet
from django.utils.module_loading import module_has_submodule

from topicsite.stored.shapes import CODE, LEFT_OUT, PLAIN, REMADE, RowKey, Shape, leaves

PROJECT = "projects.Project"
_PLAIN_FIELDS = (
    models.BooleanField,
    models.DateField,
    models.FloatField,
    models.ForeignKey,
    models.IntegerField,
)


def fields(plain: str = "", code: str = "", left_out: str = "", **shapes: Any) -> dict[str, Any]:
    """The shape of each text, JSON and file field. A function stands for a shape that needs the registry."""
    listed = {PLAIN: plain, CODE: code, LEFT_OUT: left_out}
    return {name: content for content, names in listed.items() for name in names.split()} | shapes


def is_file_column(name: str) -> bool:
    """By its name alone, so that it holds for the tables of any version, in a database or a backup."""
    return name == "file" or name.endswith("_file")


@dataclass(frozen=True, eq=False)
class Table:
    """A model's table in a bundle. Its columns have the fields' names, and released names stay."""

    name: str
    about: str
    job: str = ""
    """The kind of job behind each row, which a bundle does not get to choose."""
    only: dict[str, Any] = field(default_factory=dict)
    released_names: dict[str, str] = field(default_factory=dict)
    """The column of each field that has been renamed."""
    with_prose: Callable[[Any], QuerySet[Any]] | None = None
    """Takes the project, and finds the few rows of a long table that someone wrote in."""
    before_export: Callable[[Any, Any], None] | None = None
    """Takes the project and a progress callback."""
    first_format: int = 1
    """Bundles of an earlier format do not have it."""
    made_from: tuple[str, Callable[[Any], Any]] | None = None
    """For those: the name of another table, and what turns all its rows into rows of this one."""
    from_format_1: Callable[[dict[str, Any]], dict[str, Any]] = dict
    after_import: Callable[[Any], Any] | None = None
    """Takes each row once the whole bundle is read, to complete it or to refuse it with a ValueError."""

    @property
    def path(self) -> str:
        return f"tables/{self.name}.jsonl"


@dataclass(frozen=True, eq=False)
class Bin:
    """How a model with a `deleted_at` goes to the bin. Its delete page is named `bin_` and the `name`."""

    name: str
    noun: str
    address: str = ""
    """The route of one, below its dataset's. It has one parameter, the value of the field `by`."""
    by: str = "pk"
    plural: str = ""
    contents: Callable[[Any], list[str]] = lambda rows: []
    """What some rows hold, in words."""
    stays: str = ""
    """What does not go with it, in a sentence."""
    only: dict[str, Any] = field(default_factory=dict)
    """The rest are parts of something else, and go only with that."""
    many: str = ""
    """The name of related rows that are too many for one transaction."""
    after_restoring: Callable[[Any], Any] | None = None
    """Takes the rows that have come back, alone or with a parent."""
    is_blind_safe: bool = False
    title_shows_labels: bool = False

    def safe_title(self, thing: Model) -> str:
        """For an owner who may still be labelling."""
        return f"{self.noun.capitalize()} {thing.pk}" if self.title_shows_labels else str(thing)


@dataclass(frozen=True, eq=False)
class Stored:
    """One model. Its first foreign key leads towards its project; with no such way, it is the site's."""

    model: Any
    stated: dict[str, Any] = field(default_factory=dict)
    table: Table | None = None
    bin: Bin | None = None
    forget: Callable[[Any, Any], Any] | None = None
    """Takes each row and a `Forgetting`, while the erased posts are still there."""
    after_erasure: Callable[[Any, Any], Any] | None = None
    """Takes the project's rows and the `Forgetting`, once the posts are gone."""
    pseudonyms: Callable[[Any], dict[int, str]] | None = None
    """Takes the project. By the row's key, or by the account's if the `PERSON` field is an account."""
    copies_of: Callable[[Any], QuerySet[Any]] | None = None
    """The rows whose `file` holds a copy of something that goes to the bin."""
    downloads: Callable[[Any], list[tuple[str, Any]]] | None = None
    """Takes the project's rows, and says what has left the site, and when."""
    folder: str = ""
    """The name of the folder that its jobs write in, or that its rows' own folders are in."""
    is_expendable: bool = False
    """Whether its files can be lost with no harm."""
    is_backed_up: bool = True

    @cached_property
    def shapes(self) -> dict[str, Shape]:
        found = {each.name: self.stated.get(each.name) or _evident(each) for each in self.model._meta.fields}
        return {name: shape() if callable(shape) else shape for name, shape in found.items() if shape}

    @cached_property
    def columns(self) -> dict[str, Shape]:
        """The shapes of the fields that a bundle has."""
        return {name: shape for name, shape in self.shapes.items() if shape not in (LEFT_OUT, REMADE)}

    @cached_property
    def owner(self) -> Any:
        return next((each for each in self.model._meta.fields if each.is_relation), None)

    @cached_property
    def to_project(self) -> str | None:
        if self.model._meta.label == PROJECT:
            return "pk"
        onwards = self.owner and stored_as(self.owner.related_model).to_project
        return f"{self.owner.name}__{onwards}" if onwards else None

    @cached_property
    def parents(self) -> dict[Any, str]:
        """Each model whose rows take these along when they go, with the shortest lookup that leads to it."""
        found: dict[Any, str] = {}
        reached = [(self.model, "")]
        for model, path in reached:
            steps = [
                f.name
                for f in model._meta.fields
                if f.is_relation and f.remote_field.on_delete is models.CASCADE
            ]
            steps += [each.rpartition("__")[0] for each in getattr(model, "hidden_by", ())]
            for step in filter(None, steps):
                parent = model
                for name in step.split("__"):
                    parent = parent._meta.get_field(name).related_model
                if parent not in found:
                    found[parent] = path + step
                    reached.append((parent, f"{path}{step}__"))
        return found

    def all(self) -> QuerySet[Any]:
        """Those in the bin too."""
        return cast("QuerySet[Any]", self.model._base_manager.order_by("pk"))

    def rows(self, project: Model) -> QuerySet[Any]:
        return self.all().filter(**{self.to_project: project.pk}) if self.to_project else self.all().none()

    def rows_with(self, thing: Model) -> QuerySet[Any]:
        """Those that are the thing, or would go with it."""
        rows, path = self.all(), "pk" if isinstance(thing, self.model) else self.parents.get(type(thing))
        return rows.filter(pk__in=rows.filter(**{path: thing.pk}).values("pk")) if path else rows.none()

    def file_names(self, rows: QuerySet[Any]) -> Iterator[str]:
        for name in filter(is_file_column, self.shapes):
            yield from filter(None, rows.values_list(name, flat=True))
        for names in rows.values_list("files", flat=True) if "files" in self.shapes else ():
            yield from names

    def folder_of(self, row: Any) -> str:
        """Where a new file of the row goes."""
        assert self.table
        return getattr(row, "folder", "") or f"{getattr(row, self.owner.name).folder}/{self.table.name}"


def _evident(field: Any) -> Shape | None:
    """What a field holds, where its type tells."""
    is_account = field.is_relation and field.related_model._meta.label == settings.AUTH_USER_MODEL
    if is_account or field.name == "deleted_at":
        return LEFT_OUT
    if field.choices and isinstance(field, models.CharField):
        return CODE
    return PLAIN if isinstance(field, _PLAIN_FIELDS) else None


@cache
def declared() -> dict[Any, Stored]:
    having = (app for app in apps.get_app_configs() if module_has_submodule(app.module, "stored"))
    return {each.model: each for app in having for each in import_module(f"{app.name}.stored").STORED}


@cache
def registry() -> list[Stored]:
    """Each comes after those that it refers to."""
    ordered: list[Stored] = []

    def add(stored: Stored, *waiting: Stored) -> None:
        if stored not in (*ordered, *waiting):
            rows = [
                leaf for shape in stored.shapes.values() for leaf in leaves(shape) if isinstance(leaf, RowKey)
            ]
            related = [each.related_model for each in stored.model._meta.fields if each.is_relation]
            for model in (*related, *sorted((row.model for row in rows), key=list(declared()).index)):
                add(stored_as(model), stored, *waiting)
            ordered.append(stored)

    for stored in declared().values():
        add(stored)
    return ordered


def stored_as(model: Any) -> Stored:
    return declared()[model]


def rows_of(model: Any, project: Model) -> QuerySet[Any]:
    return stored_as(model).rows(project)


def project_of(row: Any) -> Any:
    owner = stored_as(type(row)).owner
    return project_of(getattr(row, owner.name)) if owner else row


def bin_of(thing: Model) -> Bin:
    return cast(Bin, stored_as(type(thing)).bin)


def tables() -> list[tuple[Stored, Table]]:
    return [(each, each.table) for each in registry() if each.table]


def bins() -> list[tuple[Stored, Bin]]:
    return [(each, each.bin) for each in registry() if each.bin]


def counted(**counts: int | None) -> list[str]:
    """For `Bin.contents`: `topic_name=2` is "2 topic names"."""
    return [f"{n:,} {name.replace('_', ' ')}{'s' * (n != 1)}" for name, n in counts.items() if n]


def total(rows: QuerySet[Any], column: str) -> int:
    return sum(rows.values_list(column, flat=True))


def require(condition: Any, fault: str) -> None:
    """For `Table.after_import`."""
    if not condition:
        raise ValueError(fault)
