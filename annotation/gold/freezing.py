from typing import Any

import polars as pl
from django.db import transaction
from django.db.models import Max

from annotation.datasets.models import Dataset, Version
from annotation.datasets.profile import commonest
from annotation.gold.models import GoldSet, Source
from topicsite import files
from topicsite.errors import InputError

MOST_LABELS = 1000


def freeze(version: Version, labels: pl.DataFrame, name: str, source: Source, **fields: Any) -> GoldSet:
    """Store `labels`, in the columns of `GoldSet.frame`, under the dataset's next number."""
    classes = commonest(labels["label"])
    if not classes:
        raise InputError("No post has a label yet, so there is nothing to freeze.")
    if len(classes) > MOST_LABELS:
        raise InputError(f"There are {len(classes):,} different labels; a gold set takes {MOST_LABELS:,}.")
    file = files.save_frame(f"{version.dataset.folder}/gold", labels)
    with transaction.atomic():
        dataset = Dataset.objects.select_for_update().get(pk=version.dataset_id)
        last = GoldSet.objects.filter(dataset=dataset).aggregate(last=Max("number", default=0))["last"]
        return dataset.gold_sets.create(
            version=version,
            number=max(last, dataset.spent_gold_number) + 1,
            name=name[:200],
            source=source,
            post_count=len(labels),
            classes=classes,
            file=file,
            **fields,
        )
