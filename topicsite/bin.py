"""What a model needs in order to wait in the bin, which `analysis.overview` fills and empties."""

from typing import Any, ClassVar, Self, TypeVar

from django.db import models

AnyModel = TypeVar("AnyModel", bound=models.Model)


class OutsideTheBin(models.Manager[AnyModel]):
    """As a model's first manager it is behind `dataset.runs`, so no page can offer what is in the bin.

    A model's `hidden_by` names the `deleted_at` of each thing that takes it along, its own included.
    """

    def get_queryset(self) -> models.QuerySet[AnyModel]:
        rows = super().get_queryset()
        for path in getattr(self.model, "hidden_by", ["deleted_at"]):
            rows = rows.exclude(**{f"{path}__isnull": False})
        return rows


class Binnable(models.Model):
    """`objects` has those in the bin too."""

    deleted_at = models.DateTimeField(null=True)

    shown: ClassVar[OutsideTheBin[Self]] = OutsideTheBin()
    objects: ClassVar[models.Manager[Self]] = models.Manager()

    class Meta:
        abstract = True


def is_outside_the_bin(row: Any) -> bool:
    """For a row that another refers to, which may be None, or of another dataset."""
    if row is None:
        return False
    return bool(type(row)._default_manager.filter(pk=row.pk, dataset__deleted_at=None).exists())
