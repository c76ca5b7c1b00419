"""A study as files: a batch for an outside platform, and every answer."""

import random
from collections import defaultdict
from collections.abc import Iterator
from itertools import cycle

import polars as pl

from annotation.formats.crowd import Task, batch_csv
from annotation.judging.leasing import items_by_judges_needed
from annotation.judging.models import RIGHT_ANSWERS, Item, Study, StudyStory, posts_as_read
from annotation.judging.scoring import Results
from topicsite.batching import by_size

POSTS_AT_ONCE = 200
ANSWER_COLUMNS = {
    **dict.fromkeys(("item", "worker", "label", "standing"), pl.String()),
    "story": pl.Int64(),
    "post_id": pl.String(),
    "expected": pl.String(),
    "submitted_at": pl.Datetime("us", "UTC"),
    "task_seconds": pl.Float64(),
}


def batch_id(story: StudyStory) -> str:
    """It names the study too, so that results cannot be imported into the wrong one."""
    return f"study{story.study_id}-story{story.number}"


def batch_file(study: Study, judges: int | None = None) -> Iterator[bytes]:
    """Tasks of the posts that still need so many `judges`, or any, with gold questions mixed in."""
    posts: dict[tuple[int, StudyStory], list[Item]] = defaultdict(list)
    for need, items in items_by_judges_needed(study).items():
        for item in items if judges in (None, need) else ():
            posts[need, item.story].append(item)
    questions: dict[int, list[Item]] = defaultdict(list)
    for item in study.items.filter(gold__in=RIGHT_ANSWERS).with_post_ids().order_by("pk"):
        questions[item.story_id].append(item)
    pages, lots = [], random.SystemRandom()
    for (_, story), items in posts.items():
        gold = cycle(questions[story.pk])
        size = study.posts_per_task - bool(questions[story.pk])
        for start in range(0, len(items), size):
            page = [*items[start : start + size], *([next(gold)] if questions[story.pk] else [])]
            lots.shuffle(page)
            pages.append((story, page))

    def tasks() -> Iterator[Task]:
        for some in by_size(pages, lambda each: len(each[1]), POSTS_AT_ONCE):
            read = iter(posts_as_read(study, [item for _, page in some for item in page]))
            for story, page in some:
                texts = [(item.post.source_id, next(read)[0].readable) for item in page]
                yield Task(batch_id(story), story.description, texts)

    return batch_csv(tasks(), max((len(page) for _, page in pages), default=1))


def answer_frame(results: Results, everything: bool) -> pl.DataFrame:
    """Its first three columns are those that `topicsite agreement` and `aggregate` read."""
    rows = [
        (
            f"{given.item.story.number}:{given.item.post.source_id}",
            str(given.judge),
            given.answer,
            given.standing,
            given.item.story.number,
            given.item.post.source_id,
            given.item.gold,
            given.at,
            given.seconds,
        )
        for given in (results.answers if everything else results.counted)
    ]
    frame = pl.DataFrame(rows, ANSWER_COLUMNS, orient="row")
    if not results.study.intruders:
        return frame
    topics = {at: number for at, (number, _, _) in enumerate(results.study.intruders["topics"], 1)}
    places = [given.item.right_answers[0] for given in (results.answers if everything else results.counted)]
    frame = frame.with_columns(
        pl.col("story").replace_strict(topics, return_dtype=pl.Int64),
        expected=pl.Series(places, dtype=pl.String),
    )
    return frame.rename({"story": "topic", "post_id": "intruder_id"}).with_columns(
        found=pl.col("label") == pl.col("expected")
    )
