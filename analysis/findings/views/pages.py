from typing import Any

from django.http import Http404, HttpResponseBase
from django.shortcuts import redirect
from django.views.decorators.http import require_POST

from analysis.findings import rerunning
from analysis.findings.answers import answer
from analysis.findings.controls import choices_for, round_url
from analysis.findings.kinds import GROUPS, KINDS, RESPONSE, TIME, WORDS
from analysis.findings.kinds.words import worth_reading
from analysis.findings.question import Question
from analysis.findings.sources import Source, offered
from analysis.findings.views.loading import about_a_source
from analysis.findings.views.pins import pin_of
from topicsite.errors import InputError
from topicsite.exhibits.page import render_exhibits
from topicsite.projects.access import Request

TITLES = {GROUPS: "Groups", WORDS: "Words", TIME: "Time", RESPONSE: "Response"}
# What goes along from one page to the next.
SHARED = ("by", "cuts", "first", "second", "weigh", "sample")


@about_a_source
def groups(request: Request, source: Source) -> HttpResponseBase:
    return _page(request, source, GROUPS)


@about_a_source
def words(request: Request, source: Source) -> HttpResponseBase:
    return _page(request, source, WORDS)


@about_a_source
def time(request: Request, source: Source) -> HttpResponseBase:
    return _page(request, source, TIME)


@about_a_source
def response(request: Request, source: Source) -> HttpResponseBase:
    return _page(request, source, RESPONSE)


@about_a_source
@require_POST
def rerun(request: Request, source: Source) -> HttpResponseBase:
    """Leads back to the page that asked, which waits for the new run."""
    without = {"people", "time"} & set(request.POST.getlist("without"))
    page = request.POST.get("page", "")
    if not (source.run and page in TITLES and (settings := rerunning.settings_without(source.run, without))):
        raise Http404
    again = Source(rerunning.rerun(source.run, settings, request.user), source.is_themes)
    return redirect(_question(request, source).url(page, of=again.key, show=None, topic=None))


def _question(request: Request, source: Source) -> Question:
    shown = {"show": ",".join(request.GET.getlist("show"))} if "show" in request.GET else {}
    return Question(source, request.GET.dict() | shown)


def _page(request: Request, source: Source, page: str) -> HttpResponseBase:
    question = _question(request, source)
    kept = {name: None for name in question.given if name not in SHARED}
    context: dict[str, Any] = {
        "page": page,
        "title": TITLES[page],
        "question": question,
        "selection": question.selection,
        "source": source,
        "sources": list(dict.fromkeys([*offered(question.version.dataset), source])),
        "tabs": [(title, question.url(name, **kept)) for name, title in TITLES.items()],
        "carried": [
            *question.selection.filter.items(),
            *((n, v) for n, v in question.given.items() if n not in kept),
        ],
        "downloads": question.url("findings_download", **dict.fromkeys(question.given)),
    }
    try:
        context |= _answered(question, page)
    except InputError as error:
        context["fault"] = error
    return render_exhibits(request, "findings/page.html", context)


def _answered(question: Question, page: str) -> dict[str, Any]:
    kinds = [name for name, kind in KINDS.items() if kind.page == page]
    if page == GROUPS and not question.by:
        kinds.remove("difference")
    if page == TIME and not question.given.get("date"):
        kinds.remove("event")
    answers = [answer(kind, question) for kind in kinds]
    counted = answers[0].counted
    answered = [each for each in answers if each.finding]
    circular = sorted({name for each in answered for name in each.circular})
    run = question.source.run
    differing = next((each for each in answered if each.kind == "difference"), None)
    is_corrected = KINDS[kinds[0]].uses("sample") and bool(answered)
    return {
        "counted": counted,
        "answers": [(each, pin_of(each)) for each in answered],
        "faults": list(dict.fromkeys(each.fault for each in answers if each.fault)),
        "exhibits": [each.finding.exhibits for each in answered if each.finding],
        "choices": [each for each in choices_for(counted) if any(KINDS[k].uses(each.name) for k in kinds)],
        "words_within": differing
        and differing.finding
        and worth_reading(differing.counted, differing.finding.singled_out),
        "circular": circular,
        "can_rerun": run and rerunning.settings_without(run, circular),
        "can_be_corrected": is_corrected and not question.source.gold,
        "round_url": is_corrected and round_url(counted, page == TIME),
        "drawn": question.options.get("show", "").split(","),
    }
