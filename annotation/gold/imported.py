"""The gold set that a dataset's label column gives."""

from functools import partial
from typing import Any

import polars as pl
from django.db import transaction
from django.db.models import Model

from annotation.datasets.models import Upload, Version
from annotation.gold.freezing import freeze
from annotation.gold.models import GoldSet, Source
from topicsite import files
from topicsite.errors import InputError
from topicsite.projects.models import User
from topicsite.references import referring_to

NAME = "Imported labels"


def after_import(upload: Upload, version: Version, posts: pl.DataFrame, **_: Any) -> None:
    if said := _freeze_label_column(version, posts, f"importing {upload.title}", upload.uploaded_by):
        upload.report["notes"].append(said)


def before_undoing(upload: Upload, version: Version, user: User, **_: Any) -> list[type[Model]]:
    """The version's own set goes, and the labels of the one before are frozen again if they were replaced."""
    if users := list(referring_to(GoldSet, version=version)):
        return users
    if own := list(GoldSet.objects.filter(version=version, source=Source.IMPORT)):
        for gold in own:
            _delete(gold)
        earlier = version.dataset.versions.get(number=version.number - 1)
        _freeze_label_column(earlier, earlier.frame, f"the import of {upload.title} was undone", user)
    return []


def _freeze_label_column(version: Version, posts: pl.DataFrame, occasion: str, user: User | None) -> str:
    """Freeze the labels if they have changed, in place of the last such set if nothing rests on that.

    Gives a sentence on what was done. The number is new either way, since the old one may have been cited.
    """
    labels = posts.select("key", "label").filter(pl.col("label") != "")
    imported = version.dataset.gold_sets.filter(source=Source.IMPORT, name__startswith=NAME)
    last = imported.first()
    if labels.is_empty() or (last and last.post_count == len(labels) and last.frame.equals(labels)):
        return ""
    replaced = last if last and not _is_in_use(last) else None
    name = f"{NAME}, version {version.number}" if imported.count() > bool(replaced) else NAME
    description = f"The label column as it stood after {occasion}."
    try:
        gold = freeze(version, labels, name, Source.IMPORT, description=description, created_by=user)
    except InputError as error:
        return f"The label column is kept, but made no gold set. {error}"
    said = f"The label column became gold set {gold.number}, with {gold.post_count:,} posts."
    if replaced:
        said += f" It replaces gold set {replaced.number}, which nothing had used."
        _delete(replaced)
    return said


def _delete(gold: GoldSet) -> None:
    gold.delete()
    transaction.on_commit(partial(files.delete, gold.file))


def _is_in_use(gold: GoldSet) -> bool:
    """A run of its version may not have been scored against it yet."""
    users = {*referring_to(GoldSet, pk=gold.pk), *referring_to(Version, pk=gold.version_id)}
    return bool(users - {GoldSet})
