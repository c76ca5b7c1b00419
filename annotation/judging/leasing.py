"""Hands tasks to judges and takes their answers.

Nothing counts free places: a post needs a judge while its accepted answers and live leases are too few. So
an expiry, a rejection and its undoing each take effect with no bookkeeping.
"""

import random
from collections import defaultdict
from collections.abc import Sequence
from datetime import timedelta

from django.db import transaction
from django.db.models import Count, Exists, F, Func, IntegerField, OuterRef, Q, Subquery
from django.utils import timezone

from annotation.judging.models import GOLD_IN_USE, Item, Items, Judge, Judgment, Study, Task
from annotation.judging.studies import lock


def items_needing_judges(study: Study, judge: Judge | None = None) -> Items:
    """The pooled posts that need another judge, story by story, so that stories can be scored early."""
    held = Judgment.objects.accepted().filter(
        ~Q(answer="") | Q(task__expires_at__gt=timezone.now()), item=OuterRef("pk")
    )
    count = held.annotate(count=Func("pk", function="COUNT", output_field=IntegerField())).values("count")
    items = study.items.filter(gold="").alias(held=Subquery(count)).filter(held__lt=study.judges_per_post)
    return (_unseen(items, judge) if judge else items).order_by("pk")


def items_by_judges_needed(study: Study) -> dict[int, list[Item]]:
    """The same posts, by how many more judges they need, most first."""
    needs: dict[int, list[Item]] = defaultdict(list)
    items = items_needing_judges(study).annotate(need=study.judges_per_post - F("held"))
    for item in items.with_post_ids().prefetch_related("story"):
        needs[item.need].append(item)  # type: ignore[attr-defined]
    return dict(sorted(needs.items(), reverse=True))


def tasks_done(judge: Judge) -> int:
    return judge.tasks.exclude(submitted_at=None).count()


def task_cap(study: Study, judge: Judge) -> int | None:
    return None if judge.user_id else study.tasks_per_judge


@transaction.atomic
def lease(judge: Judge) -> Task | None:
    """The judge's open task, or else a new one. None if there is nothing for them to do."""
    study = lock(judge.study)
    judge.refresh_from_db(fields=["rejected_at"])
    if study.closed_at or judge.rejected_at:
        return None
    now = timezone.now()
    term = {"leased_at": now, "expires_at": now + timedelta(minutes=study.lease_minutes)}
    if task := judge.tasks.filter(submitted_at=None).first():
        if task.expires_at > now:
            return task
        posts = task.judgments.filter(item__gold="").values("item")
        if items_needing_judges(study).filter(pk__in=posts).count() == posts.count():
            judge.tasks.filter(pk=task.pk).update(**term)
            return judge.tasks.get(pk=task.pk)
        task.delete()
    cap = task_cap(study, judge)
    if (cap is not None and tasks_done(judge) >= cap) or not (items := _next_items(study, judge)):
        return None
    task = judge.tasks.create(**term)
    Judgment.objects.bulk_create(Judgment(task=task, item=item, judge=judge) for item in items)
    return task


@transaction.atomic
def save(task: Task, answers: Sequence[str]) -> list[str] | None:
    """Store a task's answers, in the order of its page, unless it has some already.

    Gives the answers that stand, or None if the task has been given up. Late answers are stored too.
    """
    lock(task.judge.study)
    judgments = list(task.judgments.order_by("pk"))
    now = timezone.now()
    still_open = Task.objects.filter(pk=task.pk, submitted_at=None)
    if still_open.update(submitted_at=now, seconds=(now - task.leased_at).total_seconds()):
        for judgment, answer in zip(judgments, answers, strict=True):
            judgment.answer = answer
        Judgment.objects.bulk_update(judgments, ["answer"])
    return [judgment.answer for judgment in judgments] or None


def release(judge: Judge) -> None:
    """Let others have the judge's open task."""
    judge.tasks.filter(submitted_at=None).update(expires_at=timezone.now())


def _next_items(study: Study, judge: Judge) -> list[Item]:
    """A gold question takes the place of a post, so that the length of a page does not betray it."""
    items = list(items_needing_judges(study, judge)[: study.posts_per_task])
    if not items:
        return []
    lots = random.SystemRandom()
    gold = fitting = study.items.filter(gold__in=GOLD_IN_USE)
    # An intruder test mixes its topics, or one question would give the next away.
    if not study.is_intruder_test:
        items = [item for item in items if item.story_id == items[0].story_id]
        fitting = gold.filter(story=items[0].story_id)
    if questions := list(_unseen(fitting, judge)):
        items = [*items[: study.posts_per_task - 1], lots.choice(questions)]
    elif gold.exists() and tasks_done(judge) and not judge.judgments.exclude(item__gold="").exists():
        # This judge's stories have no gold questions, so another story's make up a task.
        richest = gold.values("story").annotate(count=Count("pk")).order_by("-count", "story")[0]["story"]
        items = list(gold.filter(story=richest).order_by("?")[: study.posts_per_task])
    lots.shuffle(items)
    return items


def _unseen(items: Items, judge: Judge) -> Items:
    return items.filter(~Exists(Judgment.objects.filter(item=OuterRef("pk"), judge=judge)))
