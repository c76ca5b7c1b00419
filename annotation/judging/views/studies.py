from urllib.parse import quote

from django.contrib import messages
from django.db import transaction
from django.db.models import Count
from django.http import Http404, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.views.decorators.http import require_POST

from annotation.datasets.access import dataset_view
from annotation.datasets.models import Dataset
from annotation.judging import studies
from annotation.judging.forms import PayForm, StudyForm
from annotation.judging.progress import StudyProgress
from annotation.judging.scoring import Results, counted_answers
from annotation.judging.views.loading import get_study
from topicsite.links import Link, shareable
from topicsite.projects.access import Request

ACTIONS = {
    "link": studies.open_link,
    "revoke": studies.revoke_link,
    "close": studies.close,
    "reopen": studies.reopen,
}
PROLIFIC_IDS = "={{%PROLIFIC_PID%}}&STUDY_ID={{%STUDY_ID%}}&SESSION_ID={{%SESSION_ID%}}"


@dataset_view()
def study_list(request: Request, dataset: Dataset) -> HttpResponse:
    shown = dataset.studies.filter(deleted_at=None).annotate(story_count=Count("stories")).order_by("-pk")
    counts = counted_answers(dataset)
    return render(request, "judging/list.html", {"studies": [(each, counts[each.pk]) for each in shown]})


@dataset_view()
def detail(request: Request, dataset: Dataset, study_id: int) -> HttpResponse:
    study = get_study(dataset, study_id)
    progress, pay = StudyProgress(Results(study)), PayForm(request.GET)
    context = {"study": study, "progress": progress, "pay": pay, "link_days": studies.LINK_DAYS}
    if pay.is_valid():
        context["cost"] = progress.cost(pay.cleaned_data["pay"], pay.cleaned_data["fee"])
    if study.has_live_link:
        link = shareable(request, reverse("judge", args=[study.token]))
        context["link"] = (
            Link(f"{link.url}?{quote(study.id_parameter)}{PROLIFIC_IDS}") if study.completion_url else link
        )
    return render(request, "judging/detail.html", context)


@dataset_view()
@require_POST
def change(request: Request, dataset: Dataset, study_id: int) -> HttpResponse:
    study = get_study(dataset, study_id)
    if (action := ACTIONS.get(request.POST.get("action", ""))) is None:
        raise Http404
    action(study)
    return redirect(study)


@dataset_view()
def edit(request: Request, dataset: Dataset, study_id: int) -> HttpResponse:
    study = get_study(dataset, study_id)
    if request.method != "POST":
        return render(request, "judging/settings.html", {"study": study, "form": StudyForm(instance=study)})
    with transaction.atomic():
        form = StudyForm(request.POST, instance=studies.lock(study))
        if form.is_valid():
            form.instance.save(update_fields=form.changed_data)
    if form.errors or form.refused_changes:
        return render(request, "judging/settings.html", {"study": study, "form": form})
    messages.success(request, "The settings are saved.")
    return redirect(study)
