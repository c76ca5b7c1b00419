"""Starting and deleting classifiers and their labels."""

from functools import partial
from typing import Any

from django.db import transaction

from analysis.supervised.models import Classifier, Level, LinkedPages, ModelLabels
from annotation.datasets.models import Dataset
from annotation.gold.models import GoldSet
from annotation.text.entities import hashtag_keys
from topicsite import files
from topicsite.jobs import lifecycle
from topicsite.jobs.models import STOPPED, Job
from topicsite.projects.models import User


@transaction.atomic
def launch_classifier(gold: GoldSet, coarse: GoldSet | None, user: User | None, **fields: Any) -> Classifier:
    """Queue the training. Whatever hashtags give either set's labels away are masked for both."""
    gold_sets = {"fine": gold, "coarse": coarse} if coarse else {"": gold}
    classifier = Classifier(
        dataset=gold.dataset,
        version=max((each.version for each in gold_sets.values()), key=lambda version: version.number),
        mask=hashtag_keys(tag for each in gold_sets.values() for tag in each.masked_hashtags),
        created_by=user,
        **fields,
    )
    _queue(classifier, "classifier", user, f"Train a classifier on gold {gold.number} of {gold.dataset.name}")
    for name, each in gold_sets.items():
        classifier.levels.create(gold=each, name=name)
    return classifier


@transaction.atomic
def launch_labelling(level: Level, dataset: Dataset, user: User | None) -> ModelLabels:
    """Queue the labelling of the dataset's current version, unless this model has labelled it already."""
    if known := level.applied.filter(version=dataset.current).exclude(job__state__in=STOPPED).first():
        return known
    classifier = level.classifier
    labels = ModelLabels(
        dataset=dataset, version=dataset.current, level=level, source=str(level), method=classifier.method
    )
    _queue(labels, "model_labels", user, f"Apply classifier {classifier.pk} to {dataset.name}")
    return labels


@transaction.atomic
def delete(made: Classifier | ModelLabels | LinkedPages) -> None:
    """Remove it with its job and files. A worker that is busy with it stops when its job is gone."""
    folder, jobs = made.folder, Job.objects.filter(pk=made.job_id) if made.job_id else Job.objects.none()
    lifecycle.cancel(jobs)
    made.delete()
    jobs.delete()
    transaction.on_commit(partial(files.delete_folder, folder))


def _queue(made: Classifier | ModelLabels, kind: str, user: User | None, title: str) -> None:
    made.job = lifecycle.submit(kind, made.dataset.project, user, title)
    made.save()
    made.job.url = made.get_absolute_url()
    made.job.save(update_fields=["url"])
