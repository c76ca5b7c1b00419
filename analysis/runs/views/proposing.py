"""The pages that show an edit before it is made."""

from itertools import islice
from typing import Any

import polars as pl
from django.http import Http404, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render

from analysis.runs.edit_log import Entry, Log
from analysis.runs.models import Edit
from analysis.runs.topics import NO_TOPIC, Topics
from analysis.runs.vectors import space_of, vectors_of
from analysis.runs.views.loading import get_finished_run
from analysis.runs.views.organising import numbers_in
from annotation.datasets.access import dataset_view
from annotation.datasets.browsing import browse, number_asked, posts_by_key
from annotation.datasets.models import Dataset
from topicsite.errors import InputError
from topicsite.exhibits.table import Cell
from topicsite.forms import errors_as_messages
from topicsite.projects.access import Request

PART_COUNTS = range(2, 9)
SHOWN_AT_EACH_END, MOST_FOLLOWERS_SHOWN = 12, 30


@dataset_view()
def split(request: Request, dataset: Dataset, run_id: int, number: int) -> Any:
    from analysis.runs import proposals

    run = get_finished_run(dataset, run_id)
    count = number_asked(request, "parts", PART_COUNTS.stop) or PART_COUNTS.start
    if request.method == "POST":
        names = {
            place: request.POST[f"name_{place}"] for place in range(count) if f"name_{place}" in request.POST
        }
        with errors_as_messages(request):
            taken, seen = numbers_in(request, "part"), request.POST.get("seen", "")
            proposals.split(run, request.user, number, count, names, taken, seen)
            return redirect(run.topic_url(number))
        return redirect(request.get_full_path())
    topics = Topics(run)
    if not (topic := topics.get(number)):
        raise Http404
    if topic.number != number:
        return redirect("topic_split", dataset.pk, run.pk, topic.number)
    context: dict[str, Any] = {"run": run, "topic": topic, "count": count, "counts": PART_COUNTS}
    if vectors_of(run) is None:
        return render(request, "runs/repair/split.html", context | {"space": space_of(run)})
    try:
        parts = proposals.parts_of(topics, number, count)
    except InputError as error:
        return render(request, "runs/repair/split.html", context | {"refusal": error})
    if (place := number_asked(request, "part", len(parts))) is not None:
        title, keys = f"Part of topic {number}: {parts[place].name}", parts[place].keys
        return browse(request, run.version, title, keys.to_frame(), back_url=f"{request.path}?parts={count}")
    context |= {
        "parts": [(part, posts_by_key(run.version, part.examples)) for part in parts],
        "seen": proposals.fingerprint(*(part.keys for part in parts)),
    }
    return render(request, "runs/repair/split.html", context)


@dataset_view()
def follow(request: Request, dataset: Dataset, run_id: int, number: int) -> HttpResponse:
    from analysis.runs import proposals

    run = get_finished_run(dataset, run_id)
    move = get_object_or_404(run.edits, number=number, kind=Edit.Kind.MOVE)
    count, anywhere = number_asked(request, "count"), "anywhere" in request.GET
    if request.method == "POST":
        with errors_as_messages(request):
            staying = set(numbers_in(request, "shown")) - set(numbers_in(request, "post"))
            seen, (count, *_) = request.POST.get("seen", ""), numbers_in(request, "count") or [0]
            proposals.follow(run, request.user, move, max(count, 0), anywhere, staying, seen)
            return redirect(run.topic_url(proposals.destination(Topics(run), move)))
        return redirect(request.get_full_path())
    log = Log(run)
    context: dict[str, Any] = {"run": run, "entry": Entry(log, move), "anywhere": anywhere}
    if vectors_of(run) is None:
        return render(request, "runs/repair/follow.html", context | {"space": space_of(run)})
    with errors_as_messages(request):
        offered = proposals.followers(log.topics, move, anywhere)
        likely = int((offered["leaning"] > 0).sum())
        chosen = offered.head(likely if count is None else count)
        is_cut = len(chosen) > MOST_FOLLOWERS_SHOWN
        ends = [chosen.head(SHOWN_AT_EACH_END), chosen.tail(SHOWN_AT_EACH_END)] if is_cut else [chosen]
        *shown, beyond = _with_topics(log.topics, [*ends, offered.slice(len(chosen), SHOWN_AT_EACH_END // 2)])
        context |= {
            "target": log.topics.get(proposals.destination(log.topics, move)),
            "likely": likely,
            "offered": len(offered),
            "count": len(chosen),
            "between": len(chosen) - sum(map(len, ends)),
            "ends": shown,
            "beyond": beyond,
            "seen": proposals.fingerprint(chosen["key"]),
        }
        return render(request, "runs/repair/follow.html", context)
    return redirect(run.edits_url)


def _with_topics(topics: Topics, lists: list[pl.DataFrame]) -> list[list[tuple[Any, dict[str, Cell]]]]:
    posts = pl.concat(lists)
    facts = [{"now in": Cell(str(topics.get(number) or NO_TOPIC))} for number in posts["topic"]]
    shown = zip(posts_by_key(topics.version, posts["key"]), facts, strict=True)
    return [list(islice(shown, len(each))) for each in lists]
