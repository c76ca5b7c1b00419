from django.http import HttpResponse
from django.shortcuts import redirect, render

from analysis.checking import drawing
from analysis.checking.forms import PrecisionForm, QuestionsForm
from analysis.runs.topics import Topics
from analysis.runs.views.loading import get_finished_run
from annotation.datasets.access import dataset_view
from annotation.datasets.models import Dataset
from annotation.judging.forms import StudyForm
from annotation.judging.intruders import Drawn
from annotation.judging.models import INTRUDER_INSTRUCTIONS, Study
from annotation.labelling.models import Draw
from annotation.labelling.sampling import TOPICS
from topicsite.forms import errors_on
from topicsite.projects.access import Request


@dataset_view()
def checks(request: Request, dataset: Dataset, run_id: int) -> HttpResponse:
    run = get_finished_run(dataset, run_id)
    tests = dataset.studies.shown().filter(intruders__isnull=False)
    context = {
        "run": run,
        "tests": [each for each in tests if each.run_keys.get("0") == run.pk],
        "rounds": dataset.rounds.ready().filter(design__topics__run=run.pk).order_by("-pk"),
    }
    return render(request, "checking/checks.html", context)


@dataset_view()
def new_intruder_test(request: Request, dataset: Dataset, run_id: int) -> HttpResponse:
    topics, number = Topics(get_finished_run(dataset, run_id)), dataset.studies.count() + 1
    study = Study(
        dataset=dataset,
        created_by=request.user,
        name=f"Intruder test {number}",
        instructions=INTRUDER_INSTRUCTIONS,
        intruders={},
    )
    questions = QuestionsForm(request.POST or None, topics, number)
    form = StudyForm(request.POST or None, instance=study)
    if all([questions.is_valid(), form.is_valid()]):
        given = dict(questions.cleaned_data)
        checks_attention = given.pop("checks_attention")
        with errors_on(questions):
            return redirect(drawing.draw_intruder_test(study, topics, Drawn(**given), checks_attention))
    context = {"run": topics.run, "topics": topics, "questions": questions, "form": form}
    return render(request, "checking/intruder_new.html", context)


@dataset_view()
def new_precision_round(request: Request, dataset: Dataset, run_id: int) -> HttpResponse:
    topics = Topics(get_finished_run(dataset, run_id))
    form = PrecisionForm(request.POST or None, topics)
    if form.is_valid():
        given, posts = form.cleaned_data, drawing.population_of(topics)
        round_ = form.round(posts, Draw.STRATIFIED, size=given["size"], strata=TOPICS, equal_strata=True)
        with errors_on(form):
            drawing.draw_precision_round(round_, topics, given["coders"], request.user)
            return redirect(round_)
    context = {
        "run": topics.run,
        "topics": topics,
        "form": form,
        "unnamed": sum(not each.head.name for each in topics.shown),
    }
    return render(request, "checking/precision_new.html", context)
