from collections import Counter

from django.db.models import QuerySet

from annotation.judging.models import Batch, Item, Judge, Judgment, Study, StudyStory, Task
from topicsite.forgetting import Forgetting
from topicsite.projects.models import Project
from topicsite.stored.registry import Bin, Stored, Table, fields, require, rows_of
from topicsite.stored.released import systems_with_run_keys
from topicsite.stored.shapes import FULL_ONLY, KEY, LABEL, NOTE, PERSON, PLAIN, PROSE, REMADE, WORDS, RowKey


def _forget(study: Study, erasure: Forgetting) -> None:
    if study.is_intruder_test:
        return _forget_questions(study, erasure)
    items = dict(study.items.values_list("pk", "post"))
    if erasure.mark(study, set(items.values())):
        # Answers are matched to an open task's posts by their order.
        erased = [item for item, post in items.items() if post in erasure.erased]
        Task.objects.filter(submitted_at=None, judgments__item__in=erased).delete()


def _forget_questions(study: Study, erasure: Forgetting) -> None:
    """With a post fewer, a question is another question."""
    shown = dict(study.items.values_list("pk", "shown"))
    if erasure.mark(study, set().union(*shown.values())):
        void = [item for item, keys in shown.items() if any(key in erasure.erased for key in keys)]
        Task.objects.filter(submitted_at=None, judgments__item__in=void).delete()
        study.items.filter(pk__in=void).delete()


def _check_question(item: Item) -> None:
    require(not item.shown or item.post_id in item.shown, "a question does not show its intruder")


def _discard_files(batches: QuerySet[Batch], _: Forgetting) -> None:
    batches.filter(imported_at=None).delete()
    batches.update(file="")


def _pseudonyms(project: Project) -> dict[int, str]:
    """Judges are numbered within their study, in the order in which they came."""
    names, seen = {}, Counter[int]()
    for judge, study in rows_of(Judge, project).values_list("pk", "study"):
        seen[study] += 1
        names[judge] = f"Judge {seen[study]}"
    return names


# fmt: off
STORED = [
    Stored(
        Study,
        fields(
            code="id_parameter", left_out="token link_expires_at", name=PROSE, systems=[(LABEL, PROSE)],
            run_keys={...: RowKey("runs.Run")}, instructions=PROSE, consent=PROSE, completion_url=FULL_ONLY,
            intruders={"topics": [(PLAIN, WORDS, PLAIN)], ...: PLAIN},
        ),
        Table("studies", "Relevance studies and intruder tests.", from_format_1=systems_with_run_keys),
        Bin(
            "study", "study", "studies/<int:study_id>/", plural="studies", is_blind_safe=True,
            contents=lambda studies: [study.contents() for study in studies],
        ),
        forget=_forget, folder="studies",
    ),
    Stored(StudyStory, fields(description=NOTE), Table("study_stories", "The stories as judges read them.")),
    Stored(
        Item, fields(plain="ranks", shown=[KEY]),
        Table(
            "study_items", "The pool, with each system's rank, and the gold questions.",
            after_import=_check_question,
        ),
    ),
    Stored(
        Judge, fields(left_out="outside_study outside_session code", outside_id=PERSON),
        Table("judges", "Judges, under pseudonyms."), pseudonyms=_pseudonyms,
    ),
    Stored(
        Batch, fields(name=PROSE, report=[PROSE], file=REMADE),
        Table("judging_files", "Imports from crowd platforms.", only={"imported_at__isnull": False}),
        after_erasure=_discard_files,
    ),
    Stored(
        Task, fields(left_out="assignment"),
        Table("judging_tasks", "Tasks and their times.", only={"submitted_at__isnull": False}),
    ),
    Stored(Judgment, table=Table("judgments", "Each judge's answer to each item.")),
]
