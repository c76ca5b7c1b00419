"""Studies from an address, only ever through their dataset."""

from django.shortcuts import get_object_or_404

from annotation.datasets.models import Dataset
from annotation.judging.models import Study
from annotation.judging.scoring import Results
from topicsite.projects.access import Request


def get_study(dataset: Dataset, study_id: int) -> Study:
    return get_object_or_404(dataset.studies, pk=study_id, deleted_at=None)


def get_results(request: Request, dataset: Dataset, study_id: int) -> Results:
    study = get_study(dataset, study_id)
    return Results(study, "dawid-skene" if request.GET.get("by") == "dawid-skene" else "majority")
