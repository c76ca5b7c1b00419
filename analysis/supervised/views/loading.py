from django.http import Http404
from django.shortcuts import get_object_or_404

from analysis.supervised.models import Classifier, ModelLabels
from annotation.datasets.models import Dataset


def get_classifier(dataset: Dataset, pk: int, done: bool = False) -> Classifier:
    classifier = get_object_or_404(dataset.classifiers.select_related("job", "version"), pk=pk)
    if done and not classifier.job.is_done:
        raise Http404
    return classifier


def get_labels(dataset: Dataset, pk: int, done: bool = False) -> ModelLabels:
    applied = get_object_or_404(dataset.model_labels.select_related("job", "version", "level"), pk=pk)
    if done and not applied.job.is_done:
        raise Http404
    return applied
