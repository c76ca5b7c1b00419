"""The two ways into a study: its link, and membership of its project."""

from django.http import HttpResponse, HttpResponseBase
from django.shortcuts import redirect, render
from django.views.decorators.cache import never_cache

from annotation.datasets.access import dataset_view
from annotation.datasets.models import Dataset
from annotation.judging.forms import ConsentForm
from annotation.judging.identity import Visit, join_by_link, link_judge, member_judge
from annotation.judging.leasing import items_needing_judges, tasks_done
from annotation.judging.models import Entry, Study
from annotation.judging.views.cookies import judge_of_ended_link, known_judge, remember
from annotation.judging.views.loading import get_study
from annotation.judging.views.tasks import MEANINGS, finish_page, task_page
from topicsite.errors import InputError
from topicsite.lanes import Lane
from topicsite.projects.access import Request, by_link
from topicsite.projects.models import Role
from topicsite.projects.throttle import Limit, address

GUESSES = Limit("study link", 30, 600)
# A class can share one address.
NEWCOMERS = Limit("study newcomers", 100, 600)
LONGEST_ID = 100


@Lane.SAVES
@dataset_view(Role.CODER)
def as_member(request: Request, dataset: Dataset, study_id: int) -> HttpResponseBase:
    study = get_study(dataset, study_id)
    try:
        judge = member_judge(study, known_judge(request, study), request.user)
    except InputError as error:
        return _refuse(request, 409, str(error))
    if judge is None:
        form = ConsentForm(request.POST or None, study, asks_for_id=False)
        if "decline" in request.POST or not form.is_valid():
            return _welcome(request, study, form)
        judge, _ = study.judges.get_or_create(user=request.user, defaults={"entry": Entry.MEMBER})
    return remember(task_page(request, study, judge), study, judge)


@Lane.SAVES
@by_link
@never_cache
def by_study_link(request: Request, token: str) -> HttpResponseBase:
    study = Study.objects.shown().select_related("dataset").filter(token=token).first()
    if not study or not study.has_live_link:
        return _ended_link(request, token)
    known = known_judge(request, study)
    if "task" not in request.POST and _is_member(request, study):
        # A member stays blind to what they still have to label.
        response = redirect(study.url("study_judge"))
        return remember(response, study, known) if known else response
    visit = Visit(
        *(request.GET.get(name, "").strip() for name in (study.id_parameter, "STUDY_ID", "SESSION_ID"))
    )
    if any("{" in each or len(each) > LONGEST_ID for each in visit):
        return _refuse(request, 400, "Your id was not filled into this link. Open the study from Prolific.")
    try:
        if judge := link_judge(study, known, visit):
            return remember(task_page(request, study, judge), study, judge)
        return _newcomer(request, study, visit)
    except InputError as error:
        return _refuse(request, 409, str(error))


def _newcomer(request: Request, study: Study, visit: Visit) -> HttpResponse:
    asks_for_id = bool(study.completion_url) and not visit.participant
    form = ConsentForm(request.POST or None, study, asks_for_id)
    if "decline" in request.POST or not form.is_valid():
        return _welcome(request, study, form)
    if not NEWCOMERS.allows(f"{study.pk} {address(request)}"):
        return NEWCOMERS.refusal(request)
    participant = form.cleaned_data.get("participant", visit.participant)
    judge = join_by_link(study, visit._replace(participant=participant))
    return remember(redirect(request.path), study, judge)


def _welcome(request: Request, study: Study, form: ConsentForm) -> HttpResponse:
    if "decline" in request.POST:
        return render(request, "judging/declined.html", {"is_recruited": bool(study.completion_url)})
    if study.closed_at or not items_needing_judges(study).exists():
        return finish_page(request, study, None)
    return render(request, "judging/welcome.html", {"study": study, "form": form, "meanings": MEANINGS})


def _ended_link(request: Request, token: str) -> HttpResponse:
    """It shows no post and takes no answer, but those who worked by it still get their completion code."""
    if (judge := judge_of_ended_link(request, token)) and tasks_done(judge):
        return finish_page(request, judge.study, judge, has_link_ended=True)
    if not GUESSES.allows(address(request)):
        return GUESSES.refusal(request)
    return _refuse(request, 404, "This link has expired or been withdrawn. Ask whoever sent it to you.")


def _is_member(request: Request, study: Study) -> bool:
    user = request.user
    return user.is_authenticated and user.memberships.filter(project=study.dataset.project_id).exists()


def _refuse(request: Request, status: int, cause: str) -> HttpResponse:
    context = {"cause": cause, "is_conflict": status == 409}
    return render(request, "judging/refused.html", context, status=status)
