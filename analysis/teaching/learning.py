"""The job behind a teaching round: choose its next posts, and measure what each batch has taught."""

import zlib
from typing import Any

import numpy as np
import orjson
import polars as pl
from cachetools import LRUCache
from numpy.typing import NDArray

from analysis.engine.classifiers.base import Reading
from analysis.engine.classifiers.linear import Linear
from analysis.engine.classifiers.suggesting import suggest
from analysis.runs.corpora import corpus_with
from analysis.supervised.codebooks import names_of
from annotation.labelling import teaching
from annotation.labelling.answers import Answers
from annotation.labelling.coders import set_closed
from annotation.labelling.models import Round
from annotation.labelling.sampling import Design
from annotation.labelling.teaching import BATCH, RESERVE, Lessons
from topicsite.jobs.models import Job
from topicsite.jobs.work import Work
from topicsite.progress import part

# A worker's process is reused, so the next batch starts from the same reading and the last model's labels.
_readings: LRUCache[Any, Reading] = LRUCache(1)
_predictions: LRUCache[Any, NDArray[np.str_]] = LRUCache(4)


def perform(work: Work) -> None:
    lesson = Lesson(work)
    lesson.choose()
    while lesson.measure_a_batch():
        # The coders come first, however far behind the curve is.
        if teaching.answer_count(lesson.round) // BATCH != lesson.answers // BATCH:
            lesson = Lesson(work)
            lesson.choose()
    with work.finishing():
        lessons = teaching.note_lessons(lesson.round, learned=lesson.answers, **lesson.measured)
        if lessons.stops_itself and lessons.has_levelled_off and lesson.round.is_under_way:
            set_closed(lesson.round, True)
            teaching.note_lessons(lesson.round, stops_itself=False)
    teaching.learn_if_due(lesson.round.pk)


def clean_up(job: Job) -> None:
    """It leaves nothing half done."""


class Lesson:
    """The round's labels at one moment."""

    def __init__(self, work: Work) -> None:
        self.work, self.round = work, Round.objects.select_related("version__dataset").get(job=work.job)
        self.answers, self.lessons = teaching.answer_count(self.round), Lessons.of(self.round)
        question, self.pool = teaching.question_of(self.round), teaching.pool_of(self.round)
        self.names = names_of(question)
        self.model = Linear(self.lessons.encoder, self.lessons.download, False, work.threads, self.names)
        self.source = (
            self.round.version.posts_file,
            self.lessons.encoder,
            self.pool["key"].to_numpy().tobytes(),
        )

        answers, row_of = Answers([self.round], question), {k: row for row, k in enumerate(self.pool["key"])}
        post_of = answers.post_of_item()
        # The pool's rows with their labels, in the order of labelling. A disputed text teaches nothing.
        self.taught: list[tuple[int, str]] = []
        for item in dict.fromkeys(each.item for each in answers.in_order):
            values = (
                {answers.verdicts[item]} if item in answers.verdicts else {*answers.by_item[item].values()}
            )
            if len(values) == 1 and post_of[item] in row_of:
                self.taught.append((row_of[post_of[item]], question.named(values.pop())))
        known = {step["stamp"]: step for step in self.lessons.curve}
        self.stamps = {count: self._stamp(count) for count in range(BATCH, len(self.taught) + 1, BATCH)}
        self.curve: list[dict[str, Any]] = []
        for stamp in self.stamps.values():
            if stamp not in known:
                break
            self.curve.append(known[stamp])

    @property
    def reading(self) -> Reading:
        if self.source not in _readings:
            corpus = corpus_with(self.round.version, self.pool["key"], ())
            _readings[self.source] = self.model.read(corpus, part(self.work.progress, 0, 0.7))
        return _readings[self.source]

    @property
    def measured(self) -> dict[str, Any]:
        return {"curve": self.curve, "label_count": len(self.names)}

    def choose(self) -> None:
        if not self.round.is_under_way:
            return
        reading, seed = self.reading, (Design(**self.round.design).seed + len(self.taught)) % 2**31
        is_open = self.pool["is_free"] & ~self.pool["key"].is_in(teaching.taken_keys(self.round))
        rows = suggest(
            reading,
            RESERVE,
            self._labels(len(self.taught)),
            self.names,
            seed,
            among=is_open.to_numpy(),
            encoder=self.lessons.encoder,
            download=self.lessons.download,
            n_jobs=self.work.threads,
            progress=part(self.work.progress, 0.7, 0.85),
        )
        with self.work.writing():
            teaching.ask_next(self.round, self.pool["key", "copies"][pl.Series(rows, dtype=pl.Int64)].rows())

    def measure_a_batch(self) -> bool:
        """Add the curve's next step, if it lacks one."""
        count = (len(self.curve) + 1) * BATCH
        if count not in self.stamps:
            return False
        self.work.progress("Measuring what the labels taught", 0.9)
        before, after = self._predicted(count - BATCH), self._predicted(count)
        right = sum(str(before[row]) == label for row, label in self.taught[count - BATCH : count])
        changed = float((before != after).mean())
        self.curve.append({"labels": count, "right": right, "changed": changed, "stamp": self.stamps[count]})
        with self.work.writing():
            teaching.note_lessons(self.round, **self.measured)
        return True

    def _labels(self, count: int) -> list[Any]:
        given = dict(self.taught[:count])
        return [given.get(row) for row in range(len(self.pool))]

    def _predicted(self, count: int) -> NDArray[np.str_]:
        if (key := (self.source, self._stamp(count))) not in _predictions:
            _predictions[key] = np.array(
                self.model.fit(self.reading, self._labels(count)).predict(self.reading)
            )
        return _predictions[key]

    def _stamp(self, count: int) -> int:
        return zlib.crc32(orjson.dumps([len(self.pool), self.names, self.taught[:count]]))
