"""Which rows refer to a row, whatever app they belong to."""

from collections.abc import Iterator
from typing import Any

from django.db.models import ForeignObjectRel, Model


def referring_to(model: type[Model], **lookups: Any) -> Iterator[type[Model]]:
    """The models with a row, even in the bin, whose foreign key leads to a row of this one that fits."""
    for relation in model._meta.get_fields(include_hidden=True):
        if isinstance(relation, ForeignObjectRel):
            through = {f"{relation.field.name}__{path}": value for path, value in lookups.items()}
            if relation.field.model._base_manager.filter(**through).exists():
                yield relation.field.model
