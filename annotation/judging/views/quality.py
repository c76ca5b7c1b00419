import polars as pl
from django.contrib import messages
from django.core.paginator import Paginator
from django.http import Http404, HttpResponse, HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render

from annotation.datasets.access import dataset_view
from annotation.datasets.browsing import PAGE_SIZE, browse
from annotation.datasets.models import Dataset
from annotation.judging.models import Answer, Gold, posts_as_read
from annotation.judging.quality import JudgeRecord, is_right, records
from annotation.judging.scoring import Results
from annotation.judging.studies import set_gold, set_rejected
from annotation.judging.views.loading import get_study
from topicsite.exhibits.downloads import download
from topicsite.forms import errors_as_messages
from topicsite.projects.access import Request


@dataset_view()
def judges(request: Request, dataset: Dataset, study_id: int) -> HttpResponseBase:
    study = get_study(dataset, study_id)
    found = records(Results(study))
    if "format" in request.GET:
        return download(request, f"{study} judges", pl.DataFrame(map(_row, found), infer_schema_length=None))
    context: dict[str, object] = {"study": study, "records": found}
    if code := "".join(request.GET.get("code", "").split()).upper():
        context |= {"code": code, "holder": next((each for each in found if each.judge.code == code), None)}
    return render(request, "judging/judges.html", context)


@dataset_view()
def one_judge(request: Request, dataset: Dataset, study_id: int, judge_id: int) -> HttpResponse:
    study = get_study(dataset, study_id)
    judge = get_object_or_404(study.judges, pk=judge_id)
    if (action := request.POST.get("action")) in ("reject", "accept"):
        set_rejected(judge, action == "reject")
        outcome = "no longer count, and their posts need judges" if action == "reject" else "count"
        messages.success(request, f"The answers of {judge} {outcome} again.")
        return redirect(study.url("study_judges"))
    own = [given for given in Results(study).answers if given.judge == judge]
    page, answers = Paginator(own, PAGE_SIZE).get_page(request.GET.get("page")), []
    for given, posts in zip(page, posts_as_read(study, [given.item for given in page]), strict=True):
        if study.is_intruder_test:
            post = posts[int(given.answer) - 1]
            label = "Found" if given.answer in given.item.right_answers else "Missed"
        else:
            post, label = posts[0], str(Answer(given.answer).label)
        answers.append((given, post, label, is_right(given)))
    context = {"study": study, "judge": judge, "page": page, "answers": answers}
    return render(request, "judging/judge.html", context)


@dataset_view()
def gold(request: Request, dataset: Dataset, study_id: int, number: int) -> HttpResponseBase:
    """A story's gold questions, above the dataset's posts to pick more from."""
    study = get_study(dataset, study_id)
    story = get_object_or_404(study.stories, number=number, study__intruders__isnull=True)
    if request.method == "POST":
        key, expected = request.POST.get("post", ""), request.POST.get("gold", "")
        if not key.isdecimal() or expected not in set(Gold.values) - {Gold.ATTENTION}:
            raise Http404
        with errors_as_messages(request):
            set_gold(story, get_object_or_404(dataset.posts, pk=key, is_context=False), Gold(expected))
        return redirect(request.get_full_path())
    taken = list(story.items.values_list("post", flat=True))
    return browse(
        request,
        dataset.current,
        f"Gold questions of story {story.number}",
        dataset.current.frame.select("key").filter(~pl.col("key").is_in(taken)),
        "judging/gold.html",
        study=study,
        story=story,
        questions=story.items.exclude(gold="").select_related("post").order_by("pk"),
    )


def _row(record: JudgeRecord) -> dict[str, object]:
    judge = record.judge
    return {
        "judge": str(judge),
        "entry": judge.entry,
        "outside_study": judge.outside_study,
        "outside_session": judge.outside_session,
        "code": judge.code,
        "joined_at": judge.created_at,
        "tasks": record.tasks,
        "answers": len(record.answers),
        "gold_right": record.gold_right,
        "gold_asked": len(record.gold_marks),
        "median_task_seconds": record.seconds_a_task,
        "agreement": record.agreement,
        "rejected": judge.rejected_at is not None,
    }
