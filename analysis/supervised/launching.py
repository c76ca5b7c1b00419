"""Starting classifiers and their labels."""

from pathlib import Path
from typing import Any

from django.db import transaction

from analysis.engine.classifiers.catalogue import LINEAR, NO_SPLIT
from analysis.supervised.codebooks import question_behind, recorded
from analysis.supervised.models import CODEBOOK, Classifier, Level, ModelLabels
from annotation.datasets.models import Dataset
from annotation.datasets.selection import Selection
from annotation.gold.models import GoldSet
from annotation.labelling.scheme import Question
from annotation.text.entities import hashtag_keys
from topicsite.jobs import lifecycle
from topicsite.jobs.models import STOPPED
from topicsite.projects.models import User


@transaction.atomic
def launch_classifier(
    gold: GoldSet,
    coarse: GoldSet | None,
    user: User | None,
    question: tuple[str, Question] | None = None,
    **fields: Any,
) -> Classifier:
    """Queue the training. Whatever hashtags give either set's labels away are masked for both.

    `linear` also learns from a codebook's `question`, given with its title: by default, one with the labels.
    """
    if fields["method"] == LINEAR and (question := question or question_behind(gold)):
        fields["codebook"] = recorded(*question)
    if not gold.can_test:
        fields |= {"split": NO_SPLIT, "test_share": 0, "compares_links": False}
    gold_sets = {"fine": gold, "coarse": coarse} if coarse else {"": gold}
    title = f"Train a classifier on gold {gold.number} of {gold.dataset.name}"
    version = max((each.version for each in gold_sets.values()), key=lambda version: version.number)
    classifier = Classifier.objects.create(
        job=lifecycle.submit("classifier", gold.dataset.project, user, title),
        dataset=gold.dataset,
        version=version,
        filter=Selection(version).record(),
        mask=hashtag_keys(tag for each in gold_sets.values() for tag in each.masked_hashtags),
        created_by=user,
        **fields,
    )
    for name, each in gold_sets.items():
        classifier.levels.create(gold=each, name=name)
    return classifier


@transaction.atomic
def launch_labelling(level: Level, dataset: Dataset, user: User | None) -> ModelLabels:
    """Queue the labelling of the dataset's current version, unless this model has labelled it already."""
    known = level.applied.filter(version=dataset.current).exclude(job__state__in=STOPPED).first()
    if known and not known.is_outdated:
        return known
    classifier = level.classifier
    title = f"Apply classifier {classifier.pk} to {dataset.name}"
    job = lifecycle.submit("model_labels", dataset.project, user, title)
    return dataset.model_labels.create(
        job=job, version=dataset.current, level=level, source=str(level), method=classifier.method
    )


@transaction.atomic
def launch_by_codebook(
    dataset: Dataset, user: User | None, question: tuple[str, Question], settings: dict[str, Any]
) -> ModelLabels:
    """Queue a first labelling of the dataset's current version, from no labelled post."""
    title, codebook = question[0], recorded(*question)
    return dataset.model_labels.create(
        job=lifecycle.submit("model_labels", dataset.project, user, f"Label {dataset.name} by a codebook"),
        version=dataset.current,
        source=f"the codebook “{title:.150}” alone",
        method=CODEBOOK,
        recipe={"codebook": codebook, "settings": settings},
        origin=(
            f"A linear classifier was told the names, definitions and examples of the codebook “{title}”, "
            "and no labelled post. It trained itself on the posts that matched each label best, by their "
            f"words and the encoder {Path(settings['encoder']).name}. A label such as “Other” went to none."
        ),
    )
