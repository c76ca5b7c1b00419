"""The signed cookie by which a browser stays one judge. It holds their code, and the link they last used."""

from django.conf import settings
from django.http import HttpResponse

from annotation.judging.models import Entry, Judge, Study
from topicsite.projects.access import Request

PREFIX = "topicsite_judge_"
SECONDS = 90 * 24 * 3600


def remember(response: HttpResponse, study: Study, judge: Judge) -> HttpResponse:
    response.set_signed_cookie(
        f"{PREFIX}{study.pk}",
        f"{judge.code}.{study.token}",
        max_age=SECONDS,
        secure=settings.USES_TLS,
        httponly=True,
        samesite="Lax",
    )
    return response


def known_judge(request: Request, study: Study) -> Judge | None:
    code, _ = _read(request, f"{PREFIX}{study.pk}")
    return study.judges.filter(code=code).first() if code else None


def judge_of_ended_link(request: Request, token: str) -> Judge | None:
    """The judge whom this browser was by a link that has since expired, or been revoked or replaced."""
    judges = Judge.objects.filter(entry=Entry.LINK, study__in=Study.objects.shown()).select_related("study")
    for name in [name for name in request.COOKIES if name.startswith(PREFIX)]:
        code, link = _read(request, name)
        judge = judges.filter(study=int(name.removeprefix(PREFIX)), code=code).first() if code else None
        if judge and (link == token if link else not judge.study.has_live_link):
            return judge
    return None


def _read(request: Request, name: str) -> tuple[str, str]:
    code, _, link = (request.get_signed_cookie(name, "") or "").partition(".")
    return code, link
