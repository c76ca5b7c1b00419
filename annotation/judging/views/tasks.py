"""A judge's pages. They get the story, the posts' texts and their places on the page, and nothing else."""

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render

from annotation.judging.leasing import lease, release, save, task_cap, tasks_done
from annotation.judging.models import Answer, Entry, Judge, Study, Task, posts_as_read
from topicsite.projects.access import Request
from topicsite.projects.throttle import Limit

# It holds back new tasks, never a save, so it cannot cost anyone their answers.
NEW_TASKS = Limit("study tasks", 30, 60)
MEANINGS = {
    Answer.HIGH: "It sums up the story, or refers directly to it.",
    Answer.SOMEWHAT: "It touches on part of the story, without conveying the whole.",
    Answer.NOT: "It is about something else, even if it shares some words.",
    Answer.SPAM: "It is an advertisement, gibberish, or in a language that you cannot read.",
}


def task_page(request: Request, study: Study, judge: Judge) -> HttpResponse:
    if "task" in request.POST:
        return _submit(request, study, judge)
    if "stop" in request.POST:
        release(judge)
        return redirect(request.path + "?stopped")
    if request.method == "POST":
        return redirect(request.path)
    if "stopped" in request.GET:
        return finish_page(request, study, judge, has_stopped=True)
    is_limited = judge.entry == Entry.LINK and not judge.tasks.filter(submitted_at=None).exists()
    if is_limited and not NEW_TASKS.allows(str(judge.pk)):
        return NEW_TASKS.refusal(request)
    task = lease(judge)
    return _show(request, study, task, []) if task else finish_page(request, study, judge)


def finish_page(
    request: Request,
    study: Study,
    judge: Judge | None,
    *,
    has_stopped: bool = False,
    has_link_ended: bool = False,
) -> HttpResponse:
    """The browser leaves for Prolific from here: the site's policy lets no form lead to another host."""
    done = tasks_done(judge) if judge else 0
    context: dict[str, object] = {
        "done": done,
        "has_stopped": has_stopped,
        "has_link_ended": has_link_ended,
        "is_closed": study.closed_at,
        "is_recruited": bool(study.completion_url),
    }
    if judge and done and judge.entry == Entry.LINK:
        # Prolific pays the same to all who reach its address, so those who stop early are not sent there.
        goes_on = study.completion_url and not has_stopped
        context |= {"onward": study.completion_url} if goes_on else {"code": judge.code}
    return render(request, "judging/finish.html", context)


def _submit(request: Request, study: Study, judge: Judge) -> HttpResponse:
    asked = request.POST["task"]
    task = judge.tasks.filter(pk=asked).first() if asked.isdecimal() and len(asked) < 18 else None
    standing = None
    if task:
        answers = [request.POST.get(f"answer-{place}", "") for place in range(task.judgments.count())]
        if not set(answers) <= set(_allowed(study)):
            return _show(request, study, task, answers)
        standing = save(task, answers)
    if standing is None:
        messages.warning(request, "That task had expired and gone to others, so its answers were not saved.")
    elif standing != answers:
        messages.warning(request, "You had already sent that task. Your first answers stand.")
    return redirect(request.path)


def _allowed(study: Study) -> list[str]:
    if study.intruders:
        return [str(place + 1) for place in range(study.intruders["posts_a_question"])]
    return list(Answer.values)


def _show(request: Request, study: Study, task: Task, answers: list[str]) -> HttpResponse:
    items = [each.item for each in task.judgments.order_by("pk").select_related("item__story")]
    chosen = [answer if answer in _allowed(study) else "" for answer in answers] or [""] * len(items)
    is_test = study.is_intruder_test
    read = [[post.readable for post in posts] for posts in posts_as_read(study, items)]
    asked = [texts if is_test else texts[0] for texts in read]
    context = {
        "task_id": task.pk,
        "story": "" if is_test else items[0].story.description,
        "questions" if is_test else "posts": list(zip(asked, chosen, strict=True)),
        "is_incomplete": bool(answers),
        "instructions": study.instructions,
        "meanings": {} if is_test else MEANINGS,
        "done": tasks_done(task.judge),
        "cap": task_cap(study, task.judge),
    }
    return render(request, "judging/task.html", context, status=400 if answers else 200)
