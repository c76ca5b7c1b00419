"""The two ways into a study: its link, and membership of its project."""

from django.conf import settings
from django.http import HttpResponse, HttpResponseBase
from django.shortcuts import redirect, render
from django.views.decorators.cache import never_cache

from annotation.datasets.access import dataset_view
from annotation.datasets.models import Dataset
from annotation.judging.forms import ConsentForm
from annotation.judging.leasing import wanting
from annotation.judging.models import Entry, Judge, Study
from annotation.judging.views.loading import get_study
from annotation.judging.views.tasks import MEANINGS, finish_page, task_page
from topicsite.projects.access import Request, by_link
from topicsite.projects.models import Role
from topicsite.projects.throttle import Limit, address

GUESSES = Limit("study link", 30, 600)
# A class can share one address.
NEWCOMERS = Limit("study newcomers", 100, 600)
COOKIE_SECONDS = 90 * 24 * 3600
LONGEST_ID = 100


@dataset_view(Role.CODER)
def as_member(request: Request, dataset: Dataset, study_id: int) -> HttpResponseBase:
    study = get_study(dataset, study_id)
    if judge := study.judges.filter(user=request.user).first():
        return task_page(request, study, judge)
    form = ConsentForm(request.POST or None, asks_for_id=False)
    if not form.is_valid():
        return _welcome(request, study, form)
    study.judges.get_or_create(user=request.user, defaults={"entry": Entry.MEMBER})
    return redirect(request.path)


@by_link
@never_cache
def by_study_link(request: Request, token: str) -> HttpResponseBase:
    study = Study.objects.shown().select_related("dataset").filter(token=token).first()
    if not study or not study.has_live_link:
        if not GUESSES.allows(address(request)):
            return GUESSES.refusal(request)
        return _refuse(request, 404, "This link has expired or been withdrawn. Ask whoever sent it to you.")
    if "task" not in request.POST and _is_member(request, study):
        # One person is one judge, and stays blind to what they still have to label.
        return redirect(study.url("study_judge"))

    ids = [request.GET.get(name, "").strip() for name in (study.id_parameter, "STUDY_ID", "SESSION_ID")]
    if any("{" in each or len(each) > LONGEST_ID for each in ids):
        return _refuse(request, 400, "Your id was not filled into this link. Open the study from Prolific.")
    participant, outside_study, session = ids
    code = request.get_signed_cookie(_cookie(study), "")
    judge = study.judges.filter(code=code, entry=Entry.LINK).first()
    if judge and participant in ("", judge.outside_id):
        return task_page(request, study, judge)

    judge = study.judges.filter(outside_id=participant).first() if participant else None
    if judge is None:
        form = ConsentForm(request.POST or None, asks_for_id=bool(study.completion_url) and not participant)
        if not form.is_valid():
            return _welcome(request, study, form)
        if not NEWCOMERS.allows(f"{study.pk} {address(request)}"):
            return NEWCOMERS.refusal(request)
        visit = {"entry": Entry.LINK, "outside_study": outside_study, "outside_session": session}
        if participant := form.cleaned_data.get("participant", participant):
            judge, _ = study.judges.get_or_create(outside_id=participant, defaults=visit)
        else:
            judge = study.judges.create(**visit)
    if judge.entry != Entry.LINK or judge.outside_session != session:
        return _refuse(request, 409, "This id has already taken part. To go on, use the link you began with.")
    return _remembering(request, study, judge)


def _welcome(request: Request, study: Study, form: ConsentForm) -> HttpResponse:
    if study.closed_at or not wanting(study).exists():
        return finish_page(request, study, None)
    return render(request, "judging/welcome.html", {"study": study, "form": form, "meanings": MEANINGS})


def _remembering(request: Request, study: Study, judge: Judge) -> HttpResponse:
    response = redirect(request.path)
    response.set_signed_cookie(
        _cookie(study),
        judge.code,
        max_age=COOKIE_SECONDS,
        path="/judge/",
        secure=settings.USES_TLS,
        httponly=True,
        samesite="Lax",
    )
    return response


def _cookie(study: Study) -> str:
    return f"topicsite_judge_{study.pk}"


def _is_member(request: Request, study: Study) -> bool:
    user = request.user
    return user.is_authenticated and user.memberships.filter(project=study.dataset.project_id).exists()


def _refuse(request: Request, status: int, cause: str) -> HttpResponse:
    return render(request, "judging/refused.html", {"cause": cause}, status=status)
