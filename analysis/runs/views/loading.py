"""Runs and topics from an address, only ever through their dataset."""

from django.http import Http404
from django.shortcuts import get_object_or_404

from analysis.runs.models import Run
from annotation.datasets.models import Dataset


def get_run(dataset: Dataset, run_id: int) -> Run:
    run = get_object_or_404(dataset.runs.select_related("job", "version", "gold", "experiment"), pk=run_id)
    run.version.dataset = dataset
    return run


def get_finished_run(dataset: Dataset, run_id: int) -> Run:
    run = get_run(dataset, run_id)
    if not run.job.is_done:
        raise Http404
    return run
