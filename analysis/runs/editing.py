"""Editing a run's topics. Each function adds one entry to its log, or raises an InputError."""

from collections.abc import Callable, Hashable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl
from django.db import transaction
from django.utils import timezone
from numpy.typing import NDArray

from analysis.engine.result import UNASSIGNED
from analysis.runs.corpora import corpus_with
from analysis.runs.models import LONGEST_NAME, Edit, Run
from analysis.runs.themes import Themes
from analysis.runs.topics import MergedTopic, Topics
from annotation.datasets.keys import Lookup, is_among
from topicsite import files
from topicsite.errors import InputError
from topicsite.projects.models import User

if TYPE_CHECKING:
    from analysis.engine.regrouping import Description

# The share of a topic's posts that may come or go before its terms are found again, and its phrases.
NEW_TERMS_AT, NEW_PHRASES_AT = 0.01, 0.25
CHARACTERS_READ = 600
STALE = "The topics were edited after this page was opened, so nothing was done. Look again."


@dataclass
class Draft:
    """An edit in the making. `topics` are as they stand, and `log` has the undone edits too."""

    topics: Topics
    log: list[Edit]
    changes: dict[str, list[Any]] = field(default_factory=dict)
    moved: pl.DataFrame | None = None

    def add(self, part: str, *entries: Any) -> None:
        if entries:
            self.changes.setdefault(part, []).extend(entries)

    def topic(self, number: int) -> MergedTopic:
        topic = self.topics.get(number)
        if topic is None:
            raise InputError(f"There is no topic {number} now, so nothing was done.")
        if topic.number != number:
            raise InputError(
                f"Topic {number} has been merged into topic {topic.number}, so nothing was done."
            )
        return topic

    def new_topic(self, name: str, theme: int | None) -> int:
        """No number is used twice, so an old address or page never means another topic."""
        made = [*(number for edit in self.log for number in edit.part("made")), *self.changes.get("made", ())]
        number = max([self.topics.count - 1, *made]) + 1
        self.add("made", number)
        self.add("themes", [number, self.new_theme() if theme is None else theme])
        if name := cleaned(name):
            self.add("names", [number, name])
        return number

    def new_theme(self) -> int:
        run = self.topics.run
        given = [
            *(pair for edit in self.log for pair in edit.part("themes")),
            *self.changes.get("themes", ()),
        ]
        at_first = len(run.details.get("theme_phrases", ())) or run.topic_count
        return max([at_first, *(theme + 1 for _, theme in given)])

    def theme_for(self, source: int) -> int | None:
        """That of a new topic whose posts come from this one."""
        return self.topics.states[source].theme if source != UNASSIGNED and self.topics.has_themes else None

    def move(self, moved: pl.DataFrame) -> None:
        """Give each `key` its `topic`."""
        self.moved = moved.select("key", pl.col("topic").cast(pl.Int32))
        flows = self.moved.with_columns(source=self.topics.numbers(moved["key"])).group_by("source", "topic")
        self.add("moved", *map(list, flows.len().sort("source", "topic").rows()))


def record(
    run: Run, user: User | None, kind: str, plan: Callable[[Draft], None], **fields: Any
) -> Edit | None:
    """Log what `plan` makes of the topics, if anything. It is planned again if they change meanwhile."""

    def drafted(now: Run) -> Draft:
        log = list(now.edits.all())
        plan(draft := Draft(Topics(now, standing(log)), log))
        return draft

    runs = Run.objects.filter(pk=run.pk)
    draft = drafted(runs.get())  # With no lock, which on SQLite would hold up every coder.
    with transaction.atomic():
        now = runs.select_for_update().get()
        seen = draft.topics.run.file, [(edit.pk, edit.undone_at) for edit in draft.log]
        if seen != (now.file, list(now.edits.values_list("pk", "undone_at"))):
            draft = drafted(now)
        if not draft.changes:
            return None
        number = max((each.number for each in draft.log), default=0) + 1
        edit = Edit(run=run, number=number, kind=kind, changes=draft.changes, created_by=user, **fields)
        edit.created_at, edit.builds_on = timezone.now(), _built_on(edit, draft.log)
        if draft.moved is not None:
            edit.file, edit.post_count = files.save_frame(run.folder, draft.moved), len(draft.moved)
        with files.deleted_on_failure(edit.file):
            edit.save()
    return edit


def standing(log: Iterable[Edit]) -> list[Edit]:
    return [edit for edit in log if not edit.undone_at]


def cleaned(name: str) -> str:
    name = " ".join(name.replace("\0", "").split())
    if len(name) > LONGEST_NAME:
        raise InputError(f"“{name[:30]}…” was not saved: a name has at most {LONGEST_NAME} characters.")
    return name


def rename(
    run: Run,
    number: int,
    name: str,
    user: User | None = None,
    was: str | None = None,
    is_theme: bool = False,
    suggested_by: str = "",
) -> Edit | None:
    """An empty name leaves it to be called by its phrases. `was` is the name that the user saw."""
    name = cleaned(name)

    def plan(draft: Draft) -> None:
        lost = f"“{name}” was not saved: {'theme' if is_theme else 'topic'} {number}"
        named = Themes(draft.topics).get(number) if is_theme else draft.topics.get(number)
        if named is None or named.number != number:
            raise InputError(f"{lost} is gone, by a merge or another edit.")
        now = named.head.name if isinstance(named, MergedTopic) else named.given_name
        if now != name:
            if now and was not in (None, now):
                raise InputError(f"{lost} was named “{now}” meanwhile. Save it again to replace that.")
            draft.add("theme_names" if is_theme else "names", [number, name])

    return record(run, user, Edit.Kind.NAME, plan, suggested_by=suggested_by[:200])


def merge(run: Run, numbers: Iterable[int], user: User | None = None) -> Edit | None:
    """Into the one with the lowest number. With no name of its own it takes the first that they have."""
    numbers = sorted(set(numbers))
    if len(numbers) < 2:
        raise InputError("Choose at least two topics to merge.")

    def plan(draft: Draft) -> None:
        names = [draft.topic(number).head.name for number in numbers]
        draft.add("merged", *numbers)
        if any(names) and not names[0]:
            draft.add("names", [numbers[0], next(filter(None, names))])

    return record(run, user, Edit.Kind.MERGE, plan)


def put_in_theme(
    run: Run, user: User | None, numbers: Iterable[int], theme: int | None, name: str = ""
) -> Edit | None:
    """A `theme` of None is a new one, with that name."""
    numbers = sorted(set(numbers))
    if not numbers:
        raise InputError("Choose the topics to move.")

    def plan(draft: Draft) -> None:
        if theme is not None and not Themes(draft.topics).get(theme):
            raise InputError(f"There is no theme {theme} now, so nothing was done.")
        target = draft.new_theme() if theme is None else theme
        draft.add("themes", *([n, target] for n in numbers if draft.topic(n).head.theme != target))
        if not draft.changes:
            raise InputError("That is their theme already.")
        if theme is None and cleaned(name):
            draft.add("theme_names", [target, cleaned(name)])

    return record(run, user, Edit.Kind.THEME, plan)


def move(run: Run, user: User | None, keys: pl.Series, to: int | None, name: str = "") -> Edit | None:
    """Move posts into a topic, out of all (-1), or with None into a new one of that name."""
    return record(run, user, Edit.Kind.MOVE, lambda draft: plan_move(draft, keys, to, name))


def plan_move(draft: Draft, keys: pl.Series, to: int | None, name: str = "") -> None:
    posts = draft.topics.frame
    chosen = posts.filter(pl.col("key").is_in(keys.cast(pl.Int64).implode()))
    if chosen.is_empty():
        raise InputError("Choose at least one of this run's posts to move.")
    if to is None:
        to = draft.new_topic(name, draft.theme_for(chosen["topic"].mode().sort()[-1]))
    elif to != UNASSIGNED:
        draft.topic(to)
    if (chosen := chosen.filter(pl.col("topic") != to)).is_empty():
        raise InputError("Those posts are there already.")
    draft.move(chosen.with_columns(topic=to))
    _describe_again(draft, np.where(is_among(posts["key"], chosen["key"]), to, posts["topic"].to_numpy()))


def _describe_again(draft: Draft, after: NDArray[np.integer]) -> None:
    """New terms for the topics that have changed enough. `after` has each post's topic."""
    after = np.where(draft.topics.excluded.holds(draft.topics.frame["key"]), UNASSIGNED, after)
    states, sizes = draft.topics.states, np.bincount(after + 1)[1:].tolist()
    drifts: dict[int, int] = {}
    for *numbers, count in draft.changes["moved"]:
        for number in numbers:
            drifts[number] = drifts.get(number, states[number].drift if number in states else 0) + count
    change = {n: drift / sizes[n] for n, drift in drifts.items() if 0 <= n < len(sizes) and sizes[n]}
    due = sorted(number for number in change if change[number] >= NEW_TERMS_AT)
    if not due:
        return
    groups = Lookup(pl.Series(due))(pl.Series(after))
    for number, (terms, phrases) in zip(due, described(draft.topics, groups), strict=True):
        if change[number] < NEW_PHRASES_AT and _still_fit(states[number].phrases, terms, phrases):
            phrases = states[number].phrases
        draft.add("described", [number, terms, phrases])


def _still_fit(old: list[str], terms: list[tuple[str, float]], new: list[str]) -> bool:
    """A sample's luck should not rename a topic under its reader's eyes."""
    words = {word for word, _ in terms}
    return all(phrase in new or words & set(phrase.lower().split()) for phrase in old)


def described(topics: Topics, groups: NDArray[np.integer]) -> list["Description"]:
    """For groups, numbered from 0, of the rows of the topics' frame. The other rows have -1."""
    from analysis.engine.regrouping import descriptions, to_describe

    run, (rows, weights) = topics.run, to_describe(groups)
    corpus = corpus_with(run.version, topics.frame["key"].gather(rows), run.mask, CHARACTERS_READ)
    left_out = [*run.settings.get("exclude", ()), *run.details.get("excluded", ())]
    return descriptions(corpus, groups[rows], weights, run.settings.get("language", "auto"), left_out)


def undo(run: Run, number: int, user: User | None = None, along: Iterable[int] | None = None) -> list[Edit]:
    """Undo an edit and the later ones that build on it. `along` has those that the user was told of."""
    with transaction.atomic():
        log = _locked_log(run)
        if number not in log:
            raise InputError(f"There is no edit {number}.")
        if log[number].undone_at:
            raise InputError(f"Edit {number} is undone already.")
        later = dependants(log[number], log.values())
        if along is not None and {each.number for each in later} != set(along):
            raise InputError(STALE)
        undone = [log[number], *later]
        run.edits.filter(pk__in=[each.pk for each in undone]).update(undone_at=timezone.now(), undone_by=user)
    return undone


def redo(run: Run, number: int) -> None:
    with transaction.atomic():
        log = _locked_log(run)
        if number not in log or not can_redo(log[number], log.values()):
            raise InputError(f"Edit {number} cannot be made again: its topics have changed since.")
        run.edits.filter(number=number).update(undone_at=None, undone_by=None)


def dependants(edit: Edit, log: Iterable[Edit]) -> list[Edit]:
    found = {edit.number: edit}
    for later in standing(log):
        if found.keys() & set(later.builds_on):
            found[later.number] = later
    return list(found.values())[1:]


def can_redo(edit: Edit, log: Iterable[Edit]) -> bool:
    return bool(edit.undone_at) and _built_on(edit, log) == edit.builds_on


def _locked_log(run: Run) -> Mapping[int, Edit]:
    return {edit.number: edit for edit in Run.objects.select_for_update().get(pk=run.pk).edits.all()}


def _built_on(edit: Edit, log: Iterable[Edit]) -> list[int]:
    """For each thing that it changes, the last edit to change that, and the edit that made its topic."""
    last: dict[Hashable, int] = {}
    for each in standing(log):
        last |= dict.fromkeys([*_changed(each), *(("made", n) for n in each.part("made"))], each.number)
    own = _changed(edit)
    needed = own | {("made", number) for what, number in own if what != "theme_names"}
    return sorted({last[each] for each in needed if each in last})


def _changed(edit: Edit) -> set[tuple[str, int]]:
    regrouped = [*edit.part("merged"), *(number for flow in edit.part("moved") for number in flow[:2])]
    others = ("names", "themes", "theme_names", "hidden")
    return {("posts", n) for n in regrouped} | {(part, n) for part in others for n, _ in edit.part(part)}
