"""What a model needs in order to wait in the bin, which `analysis.overview` fills and empties."""

from typing import Any, TypeVar

from django.db import models

Binnable = TypeVar("Binnable", bound=models.Model)


class OutsideTheBin(models.Manager[Binnable]):
    """As a model's first manager it is behind `dataset.runs`, so no page can offer what is in the bin.

    A model's `hidden_by` names the `deleted_at` of each thing that takes it along, its own included.
    """

    def get_queryset(self) -> models.QuerySet[Binnable]:
        rows = super().get_queryset()
        for path in getattr(self.model, "hidden_by", ["deleted_at"]):
            rows = rows.exclude(**{f"{path}__isnull": False})
        return rows


def is_outside_the_bin(row: Any) -> bool:
    """For a row that another refers to, which may be None, or of another dataset."""
    if row is None:
        return False
    return bool(type(row)._default_manager.filter(pk=row.pk, dataset__deleted_at=None).exists())
