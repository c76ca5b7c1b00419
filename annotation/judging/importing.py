"""Brings in the results of a batch that was judged on an outside platform."""

import hashlib
import html
from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property, partial

from django.core.files import File
from django.db import transaction
from django.utils import timezone

from annotation.datasets.uploading import local_copy
from annotation.formats import crowd
from annotation.judging.exporting import POSTS_AT_ONCE, batch_id
from annotation.judging.models import Batch, Entry, Item, Judge, Judgment, Study, Task
from annotation.judging.studies import lock
from annotation.text.entities import readable
from topicsite import files
from topicsite.errors import InputError

MOST_BYTES = 50 * 1024**2
LONGEST_OUTSIDE_ID = 100


@dataclass
class ImportPlan:
    """What an import would do."""

    new: list[tuple[crowd.Answer, Item, str]] = field(default_factory=list)
    # The lines of the answers that are left out, by cause.
    left_out: dict[str, list[int]] = field(default_factory=lambda: defaultdict(list))
    rejected: int = 0
    withdrawn: list[int] = field(default_factory=list)
    # Withdrawn tasks that the platform has approved after all, by their keys, with their assignments.
    restored: dict[int, str] = field(default_factory=dict)

    @property
    def report(self) -> list[str]:
        judges = {answer.outside_id for answer, _, _ in self.new}
        lines = [f"Answers taken: {len(self.new):,}. Workers: {len(judges):,}."]
        if self.rejected:
            lines.append(f"Rejected assignments left out: {self.rejected:,}.")
        if self.withdrawn:
            lines.append(f"Tasks imported earlier and rejected since, withdrawn: {len(self.withdrawn):,}.")
        if self.restored:
            lines.append(f"Tasks withdrawn earlier and approved since, restored: {len(self.restored):,}.")
        return lines + [
            f"Answers left out because {cause}: {len(found):,}, the first on line {found[0]:,}."
            for cause, found in self.left_out.items()
        ]


def receive(study: Study, file: File) -> Batch:
    if file.size > MOST_BYTES:
        raise InputError(f"A results file can have {MOST_BYTES // 1024**2} MB at most. Split it.")
    with local_copy(file) as path:
        crowd.read_batch(path)
        with path.open("rb") as content:
            return study.batches.create(name=path.name, file=files.save(study.folder, path.name, content))


def read(batch: Batch) -> crowd.Batch:
    return crowd.read_batch(files.local_path(batch.file), batch.name)


def plan(study: Study, file: crowd.Batch, mapping: crowd.Mapping, meanings: Mapping[str, str]) -> ImportPlan:
    """`meanings` turns the file's values into answers; a value without one is left out."""
    find = _Finder(study)
    theirs = Judgment.objects.filter(item__study=study).exclude(judge__outside_id="")
    seen = {(name.casefold(), item) for name, item in theirs.values_list("judge__outside_id", "item")}
    earlier = Task.objects.filter(judge__study=study).exclude(assignment="").values_list("pk", "assignment")
    made = ImportPlan(
        rejected=file.rejected,
        withdrawn=[pk for pk, name in earlier.filter(withdrawn_by=None) if name in file.rejected_ids],
        restored={pk: name for pk, name in earlier.exclude(withdrawn_by=None) if name in file.approved_ids},
    )
    restored = set(made.restored.values())
    for answer in file.answers(mapping):
        if len(answer.outside_id) > LONGEST_OUTSIDE_ID:
            raise InputError(f"{file.name}, line {answer.line}: the WorkerId is too long to be one.")
        items = find(answer.story, answer.item)
        if not items:
            cause = "this study has no such post, or none for that story"
        elif len(items) > 1:
            cause = "they fit several posts or stories (name the story's column, and the post's id)"
        elif not meanings.get(answer.value):
            cause = "their value stands for no answer"
        elif (answer.outside_id.casefold(), items[0].pk) in seen:
            if answer.assignment in restored:
                continue
            cause = "the worker has already judged that post"
        else:
            seen.add((answer.outside_id.casefold(), items[0].pk))
            made.new.append((answer, items[0], meanings[answer.value]))
            continue
        made.left_out[cause].append(answer.line)
    return made


@transaction.atomic
def import_batch(
    batch: Batch, file: crowd.Batch, mapping: crowd.Mapping, meanings: Mapping[str, str]
) -> None:
    study = lock(batch.study)
    if Batch.objects.get(pk=batch.pk).imported_at:
        return
    if study.closed_at:
        raise InputError("The study is closed. Reopen it to import answers.")
    made = plan(study, file, mapping, meanings)
    if not (made.new or made.withdrawn or made.restored):
        raise InputError("With these columns and values, the file has nothing new for this study.")
    judges = _judges(study, [answer.outside_id for answer, _, _ in made.new])
    now = timezone.now()
    tasks = {
        answer.line: Task(
            judge=judges[answer.outside_id],
            batch=batch,
            assignment=answer.assignment,
            leased_at=now,
            expires_at=now,
            submitted_at=min(answer.submitted_at or now, now),
            seconds=answer.seconds,
        )
        for answer, _, _ in made.new
    }
    Task.objects.bulk_create(tasks.values())
    Judgment.objects.bulk_create(
        Judgment(task=tasks[answer.line], item=item, judge=judges[answer.outside_id], answer=meaning)
        for answer, item, meaning in made.new
    )
    Task.objects.filter(pk__in=made.withdrawn).update(withdrawn_by=batch)
    # This file is now why they count, so taking it back takes them out again.
    Task.objects.filter(pk__in=made.restored).update(withdrawn_by=None, batch=batch)
    Batch.objects.filter(pk=batch.pk).update(imported_at=now, report=made.report)


@transaction.atomic
def take_back(batch: Batch) -> None:
    """Undo an import. The file stays, so it can be imported again."""
    lock(batch.study)
    batch.tasks.all().delete()
    batch.withdrawn.update(withdrawn_by=None)
    Batch.objects.filter(pk=batch.pk).update(imported_at=None, report=[])


@transaction.atomic
def discard(batch: Batch) -> None:
    lock(batch.study)
    if Batch.objects.filter(pk=batch.pk, imported_at=None).delete()[0]:
        transaction.on_commit(partial(files.delete, batch.file))


def values_of(file: crowd.Batch, mapping: crowd.Mapping) -> Counter[str]:
    return Counter(answer.value for answer in file.answers(mapping))


def _judges(study: Study, outside_ids: list[str]) -> dict[str, Judge]:
    """Each id's judge, who is made if need be. Ids that differ only in case are one person's."""
    judges = {
        each.outside_id.casefold(): each for each in study.judges.exclude(outside_id="").order_by("-pk")
    }
    for name in outside_ids:
        if name.casefold() not in judges:
            judges[name.casefold()] = Judge(study=study, entry=Entry.IMPORTED, outside_id=name)
    Judge.objects.bulk_create(judge for judge in judges.values() if judge.pk is None)
    return {name: judges[name.casefold()] for name in outside_ids}


class _Finder:
    """The items that a row means: its post by id or else by text, its story by id, number or description."""

    def __init__(self, study: Study) -> None:
        self.study, self.items = study, list(study.items.with_post_ids().prefetch_related("story"))
        self.by_id: dict[str, list[Item]] = defaultdict(list)
        for item in self.items:
            self.by_id[_plain(item.post.source_id)].append(item)

    @cached_property
    def by_text(self) -> dict[bytes, list[Item]]:
        texts = self.study.items.values_list("post", "post__text").iterator(POSTS_AT_ONCE)
        digests, found = {key: _digest(text) for key, text in texts}, defaultdict(list)
        for item in self.items:
            found[digests[item.post_id]].append(item)
        return found

    def __call__(self, story: str, post: str) -> list[Item]:
        items = self.by_id.get(_plain(post)) or self.by_text.get(_digest(post), [])
        return [
            item
            for item in items
            if _plain(story)
            in ("", batch_id(item.story), str(item.story.number), _plain(item.story.description))
        ]


def _digest(text: str) -> bytes:
    return hashlib.sha256(_plain(text).encode()).digest()


def _plain(text: str) -> str:
    """A batch holds its cells as HTML on one line, and some datasets hold entities too."""
    return " ".join(readable(html.unescape(text)).split())
