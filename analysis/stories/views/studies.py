from django.http import HttpResponse
from django.shortcuts import redirect, render

from analysis.stories.forms import SystemsForm
from analysis.stories.systems import rank
from annotation.datasets.access import dataset_view
from annotation.datasets.models import Dataset
from annotation.judging.forms import StudyForm
from annotation.judging.models import Study
from annotation.judging.studies import create_study
from topicsite.forms import errors_on
from topicsite.projects.access import Request


@dataset_view()
def new(request: Request, dataset: Dataset) -> HttpResponse:
    data = request.POST if request.method == "POST" else None
    choice = SystemsForm(dataset, data)
    study = Study(dataset=dataset, created_by=request.user, name=f"Study {dataset.studies.count() + 1}")
    form = StudyForm(data, instance=study)
    if all([choice.is_valid(), form.is_valid()]):
        with errors_on(choice):
            return redirect(create_study(study, *rank(dataset.current, **choice.cleaned_data)))
    context = {"choice": choice, "form": form, "undescribed": dataset.stories.filter(description="").count()}
    return render(request, "stories/study_new.html", context)
