"""Labels made elsewhere, brought in as a closed round. Whatever does not count is told to the user."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from datetime import UTC, datetime, timedelta
from typing import Any, NamedTuple

import polars as pl
from django.db import transaction
from django.utils import timezone

from annotation.formats.votes import VoteRow, VotesFile, says_nothing
from annotation.labelling.answers import Answer, Answers, Value
from annotation.labelling.codebooks import create_codebook
from annotation.labelling.coders import new_coder, recount
from annotation.labelling.drawing import add_items
from annotation.labelling.import_scheme import Names, extend, scheme_of
from annotation.labelling.models import Codebook, Draw, Label, Round, Slot, Status
from annotation.labelling.pool import Pool, texts_of
from annotation.labelling.scheme import Question
from topicsite import bulk
from topicsite.errors import InputError
from topicsite.projects.models import User

MOST_ANSWERS = 200_000
ROUNDING = timedelta(seconds=1)
"""A spreadsheet keeps less of a time than the site does."""

OUTCOMES = {
    "new": "New labels: {:,}.",
    "changed": "Labels that replace the same coder's earlier answer: {:,}.",
    "held": "Labels that were here already: {:,}.",
    "outdated": "Left out, since their coder has given a later answer: {:,}.",
    "repeated": "Labels that repeat their coder's answer to an identical text: {:,}.",
    "contradicting": "Left out, since their coder gave a copy another label earlier in the file: {:,}.",
    "decided": "Adjudicator's decisions: {:,}.",
    "undisputed": "Decisions left out, since their coders do not differ: {:,}.",
}


class ImportedAnswer(NamedTuple):
    """A file's row in the site's terms. `text` is as in `pool.texts_of`."""

    text: int
    coder: str
    question: Question
    value: Value
    time: datetime
    row: VoteRow


@transaction.atomic
def import_labels(round_: Round, file: VotesFile, codebook: Codebook | None, user: User) -> list[str]:
    """Match the file's answers to posts by id, and give notes for the user.

    The round is saved only if the file has an answer that the codebook's rounds do not.
    """
    rows, decisions = list(file.rows()), list(file.decisions())
    if len(rows) > MOST_ANSWERS:
        raise InputError(
            f"{file.name} has {len(rows):,} labels, and one import takes {MOST_ANSWERS:,}. Split it."
        )
    if not file.columns.item:
        raise InputError(f"{file.name} has no column of post ids. Name it under “Columns”.")
    if file.named_after_file and says_nothing(file.named_after_file):
        raise InputError(f"{file.name} does not say whose labels these are. Give the coder's name.")
    ids = pl.col("id").is_in({row.item for row in rows + decisions})
    posts = round_.version.frame.filter(ids).select("id", "key").join(texts_of(round_.version), on="key")
    text_of = dict(posts.select("id", "text").rows())
    unknown = [row.item for row in rows + decisions if row.item not in text_of]
    rows, decisions = ([row for row in each if row.item in text_of] for each in (rows, decisions))
    if not rows:
        raise InputError(f"No id in {file.name}, such as “{unknown[0]}”, belongs to a post of this dataset.")

    added = extend(codebook, rows + decisions, user) if codebook else []
    round_.codebook = codebook or create_codebook(
        round_.dataset.project, user, round_.name, scheme_of(rows + decisions)
    )
    importer = _Importer(round_, text_of)
    kept = importer.sift(rows)
    if importer.counts["changed"] and file.named_after_file:
        raise InputError(
            f"“{file.named_after_file}” has already given other labels to some of these posts. "
            "Give the coder's name: that one to replace them, or another if these are someone else's."
        )
    if importer.counts["new"] or importer.counts["changed"]:
        _store(round_, kept, dict(posts.group_by("text").agg(pl.col("key").min()).rows()))
    importer.decide(decisions, user)

    notes = [words.format(importer.counts[name]) for name, words in OUTCOMES.items() if importer.counts[name]]
    if not round_.pk:
        notes.append("No round was made.")
    if added:
        notes.append(f"Added to the codebook: “{'”, “'.join(added[:20])}”.")
    if unknown:
        notes.append(
            f"Left out {len(unknown):,} labels of posts that are not in the dataset, such as “{unknown[0]}”."
        )
    return notes + file.notes


class _Importer:
    """Holds a file's rows against the answers and decisions that count today."""

    def __init__(self, round_: Round, text_of: dict[str, int]) -> None:
        self.round, self.text_of, self.now = round_, text_of, timezone.now()
        self.names, self.counts = Names(round_.codebook), Counter[str]()
        self.rounds = round_.dataset.rounds.ready().filter(codebook=round_.codebook).order_by("pk")
        self.pilots = {each.name: each for each in self.rounds if each.is_pilot or each.is_teaching}
        for each in self.rounds.main():
            self.pilots.pop(each.name, None)

    def sift(self, rows: Sequence[VoteRow]) -> list[ImportedAnswer]:
        """The rows that the new round should hold."""
        coders = self._coders(row.coder for row in rows)
        held: dict[tuple[Round | None, str], dict[tuple[int, str], Answer]] = {}
        seen: dict[tuple[int, str, str], Value] = {}
        kept = []
        for row in rows:
            question, value = self.names.answer(row.question, row.label)
            text, coder, merged = self.text_of[row.item], coders[row.coder], question.merged(value)
            if (text, coder, question.id) in seen:
                self.counts["repeated" if seen[text, coder, question.id] == merged else "contradicting"] += 1
                continue
            seen[text, coder, question.id] = merged
            pilot = self.pilots.get(row.round)
            if (pilot, question.id) not in held:
                answers = Answers(self._against(pilot), question)
                texts = self._texts(answers)
                held[pilot, question.id] = {(texts[each.item], each.coder): each for each in answers.in_order}
            time = min(_time(row.time) or self.now, self.now)
            if (earlier := held[pilot, question.id].get((text, coder))) is None:
                outcome = "new"
            elif earlier.value == merged:
                outcome = "held"
            else:
                outcome = "outdated" if time < earlier.slot.answered_at - ROUNDING else "changed"
                time = self.now
            self.counts[outcome] += 1
            if outcome != "outdated":
                kept.append(ImportedAnswer(text, coder, question, value, time, row))
        return kept

    def decide(self, rows: Sequence[VoteRow], user: User) -> None:
        groups: dict[tuple[Round | None, str], dict[int, Value]] = defaultdict(dict)
        for row in rows:
            question, value = self.names.answer(row.question, row.label)
            pilot = None if self.round.pk else self.pilots.get(row.round)
            groups[pilot, question.id].setdefault(self.text_of[row.item], question.merged(value))
        for (pilot, question_id), values in groups.items():
            question = next(each for each in self.names.scheme.questions if each.id == question_id)
            answers = Answers([self.round] if self.round.pk else self._against(pilot), question)
            item_of = {text: item for item, text in self._texts(answers).items()}
            new: dict[int, Value | None] = {}
            for text, value in values.items():
                item = item_of.get(text, 0)
                given = set(answers.by_item.get(item, {}).values())
                if len(given) < 2:
                    self.counts["undisputed"] += given != {value}
                elif answers.verdicts.get(item) != value:
                    new[item] = value
            if new:
                answers.decide(new, user)
                self.counts["decided"] += len(new)

    def _against(self, pilot: Round | None) -> Pool:
        """A pilot's or teaching round's export is held against it, and so does not become main labels."""
        return Pool([pilot] if pilot else [] if self.round.is_pilot else list(self.rounds.main()))

    def _texts(self, answers: Answers) -> dict[int, int]:
        posts = answers.post_of_item()
        text_of = dict(texts_of(self.round.version).filter(pl.col("key").is_in(list(posts.values()))).rows())
        return {item: text_of.get(post, post) for item, post in posts.items()}

    def _coders(self, written: Iterable[str]) -> dict[str, str]:
        """“Ann” is the project's “ann”, unless the file has both."""
        names, known = set(written), set(self.round.dataset.project.coders.values_list("name", flat=True))
        folded = {name.casefold(): name for name in sorted(known - names)}
        return {name: name if name in known else folded.pop(name.casefold(), name) for name in sorted(names)}


def _store(round_: Round, kept: Sequence[ImportedAnswer], post_of: dict[int, int]) -> None:
    texts = list(dict.fromkeys(each.text for each in kept))
    copies = dict(texts_of(round_.version).filter(pl.col("text").is_in(texts))["text"].value_counts().rows())
    round_.draw, round_.is_drawn, round_.item_count = Draw.IMPORTED, True, len(texts)
    round_.closed_at = timezone.now()
    round_.save()
    item_of: dict[int, int] = {}
    for batch in bulk.batches(texts):
        item_of |= add_items(round_, [(post_of[text], copies[text], "", None) for text in batch])

    project = round_.dataset.project
    seats = {
        name: round_.seats.create(coder=project.coders.filter(name=name).first() or new_coder(project, name))
        for name in dict.fromkeys(each.coder for each in kept)
    }
    slots: dict[tuple[int, str], Slot] = {}
    history = []
    for each in kept:
        seat, value = seats[each.coder], list(each.value)
        record: dict[str, Any] = {
            "item_id": item_of[post_of[each.text]],
            "status": Status.LABELLED,
            "note": each.row.note,
            "is_flagged": each.row.flagged.lower() == "true",
            "codebook_version": round_.codebook.latest.number,
            "answered_at": each.time,
        }
        if (slot := slots.get((each.text, each.coder))) is None:
            slot = slots[each.text, each.coder] = Slot(seat=seat, answers={}, **record)
        slot.answers[each.question.id] = value  # type: ignore[index]
        slot.answered_at = max(each.time, slot.answered_at or each.time)
        if each.row.note not in slot.note:
            slot.note = f"{slot.note}\n{each.row.note}".strip()
        token = f"import-{seat.pk}"
        history.append(
            Label(coder_id=seat.coder_id, token=token, question=each.question.id, value=value, **record)
        )
    Slot.objects.bulk_create(slots.values(), bulk.BATCH)
    Label.objects.bulk_create(history, bulk.BATCH)
    recount(round_)


def _time(written: str) -> datetime | None:
    try:
        time = datetime.fromisoformat(written)
    except ValueError:
        return None
    return time if time.tzinfo else time.replace(tzinfo=UTC)
