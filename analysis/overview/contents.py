"""What an owner is told before something goes to the bin."""

from django.db.models import QuerySet

from analysis.overview.bin import Binnable
from analysis.runs.models import Experiment, Run, Topic
from analysis.stories.models import Story
from analysis.supervised.models import Classifier, LinkedPages, ModelLabels
from annotation.gold.models import GoldSet
from annotation.judging.models import Study
from annotation.labelling.models import Round, Slot, Verdict, about_items_of
from topicsite.projects.models import Project


def contents(thing: Binnable) -> list[str]:
    """What would go with it, in words."""
    if isinstance(thing, Study):
        return [thing.contents()]
    if isinstance(thing, Round):
        return _labels(Round.objects.filter(pk=thing.pk))
    if isinstance(thing, GoldSet):
        learned = thing.dataset.classifiers.filter(levels__gold=thing)
        return [
            *_counted(frozen_label=thing.post_count),
            *(f"“{each}”, which learned from it" for each in learned),
        ]
    if isinstance(thing, Experiment):
        return _counted(run=thing.runs.count()) + _edits(Topic.objects.filter(run__experiment=thing))
    if isinstance(thing, Run):
        return _counted(topic=thing.topic_count) + _edits(thing.topics.all())
    if isinstance(thing, Story):
        return [f"its description, and its choice of {posts}" for posts in _counted(post=thing.post_count)]
    if isinstance(thing, Classifier):
        return ["its model and its scores"]
    if isinstance(thing, ModelLabels):
        return _counted(model_label=sum(posts for _, posts in thing.classes))
    if isinstance(thing, LinkedPages):
        return [f"the text of {pages}" for pages in _counted(page=thing.page_count)]
    if isinstance(thing, Project):
        datasets = thing.datasets.filter(version__gt=0)
        return [f"the dataset “{each}”: {'; '.join(contents(each))}" for each in datasets] + _counted(
            codebook=thing.codebooks.count()
        )
    return [
        *_counted(post=thing.current.post_count, labelling_round=thing.rounds.count()),
        *_labels(thing.rounds.all()),
        *_counted(
            gold_set=thing.gold_sets.count(), run=thing.runs.count(), classifier=thing.classifiers.count()
        ),
        *(f"the study “{study}” ({study.contents()})" for study in thing.studies.all()),
    ]


def _edits(topics: QuerySet[Topic]) -> list[str]:
    return _counted(
        topic_name=topics.exclude(name="").count(), merge=topics.exclude(merged_into=None).count()
    )


def _labels(rounds: QuerySet[Round]) -> list[str]:
    labelled = Slot.objects.labelled(rounds)
    coders = sorted(labelled.values_list("seat__rater__name", flat=True).distinct())
    by_whom = [f"{labels} by {', '.join(coders)}" for labels in _counted(label=labelled.count())]
    return by_whom + _counted(adjudication=Verdict.objects.filter(about_items_of(rounds)).count())


def _counted(**counts: int) -> list[str]:
    return [
        f"{count:,} {name.replace('_', ' ')}{'s' * (count != 1)}" for name, count in counts.items() if count
    ]
