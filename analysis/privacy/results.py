"""Takes erased posts out of stored results, and marks each result that it changes."""

from collections import Counter
from collections.abc import Callable
from typing import Any

import numpy as np
import polars as pl
from django.db.models import Model

from analysis.privacy.finding import Found
from analysis.privacy.inventory import rows_of
from analysis.privacy.models import RESULTS, Erasure, Result
from analysis.privacy.scrubbing import Scrubber
from analysis.runs.launching import delete_runs
from analysis.runs.models import Run, Score, Topic
from analysis.runs.results import CONFIDENCE_TENTH, OWN
from analysis.stories import editing, splitting
from analysis.stories.models import Split, Story
from analysis.supervised import launching
from analysis.supervised.links.pages import LINK
from analysis.supervised.models import Classifier, Level, LinkedPages, ModelLabels
from annotation.gold.models import GoldSet
from annotation.judging.models import Study, Task
from annotation.labelling.models import Round
from topicsite import files
from topicsite.jobs import lifecycle
from topicsite.jobs.models import Job, State


class Results:
    """Files that are replaced here are left for the erasure to sweep up, once all is committed."""

    def __init__(self, erasure: Erasure, found: Found, scrubber: Scrubber) -> None:
        self.erasure, self.found, self.scrubber = erasure, found, scrubber
        self.deleted = 0

    def forget(self) -> None:
        for model, forget in STEPS.items():
            for key in list(rows_of(model, self.erasure.project).values_list("pk", flat=True)):
                # An earlier step may have deleted it.
                if row := model._base_manager.filter(pk=key).first():
                    forget(self, row)

    def _mark(self, result: Result, lost: Any) -> None:
        fields: dict[str, Any] = {RESULTS[type(result)]: result, "dataset_id": result.dataset_id}
        mark, _ = self.erasure.marks.get_or_create(**fields, defaults={"posts": lost})
        self.erasure.marks.filter(pk=mark.pk, posts__lt=lost).update(posts=lost)

    def _left(self, result: Result, posts: pl.DataFrame) -> pl.DataFrame | None:
        """Mark the result and give the rows that stay, or None if the erasure has not touched it."""
        if not self.found.touches(posts["key"]):
            return None
        is_erased = self.found.is_erased(posts["key"])
        self._mark(result, is_erased.sum())
        return posts.filter(~is_erased)

    def _round(self, round_: Round) -> None:
        left = self._left(round_, _keys(round_.items.values_list("post", flat=True)))
        if left is None:
            return
        Round.objects.filter(pk=round_.pk).update(item_count=len(left))
        if left.is_empty():
            round_.delete()
            self.deleted += 1

    def _study(self, study: Study) -> None:
        items = dict(study.items.values_list("pk", "post"))
        if self._left(study, _keys(set(items.values()))) is not None:
            # Answers are matched to an open task's posts by their order.
            erased = [item for item, post in items.items() if post in self.found.erased]
            Task.objects.filter(submitted_at=None, judgments__item__in=erased).delete()

    def _gold(self, gold: GoldSet) -> None:
        if (left := self._left(gold, gold.frame)) is None:
            return
        Score.objects.filter(gold=gold).delete()
        if left.is_empty():
            for classifier in Classifier.objects.filter(levels__gold=gold).distinct():
                launching.delete(classifier)
                self.deleted += 1
            gold.delete()
            self.deleted += 1
            return
        if "asked" in left.columns:
            a_copy = pl.col("key").min().over("asked")
            left = left.with_columns(
                asked=pl.when(self.found.is_erased(left["asked"])).then(a_copy).otherwise("asked")
            )
        counts = Counter(left["label"])
        gold.classes = [[label, counts[label]] for label in gold.labels if counts[label]]
        gold.post_count, gold.file = len(left), files.save_frame(f"{gold.dataset.folder}/gold", left)
        gold.save(update_fields=["classes", "post_count", "file"])

    def _run(self, run: Run) -> None:
        if not run.file:
            return
        arrays = files.load_arrays(run.file)
        keys = pl.Series(arrays["key"])
        # A run that took new posts has its source's terms.
        if not (self.found.touches(keys) or self.erasure.marks.filter(run__derived=run).exists()):
            return
        stays = ~self.found.is_erased(keys).to_numpy()
        lost = int((~stays).sum())
        self._mark(run, lost)
        if run.experiment:
            self._mark(run.experiment, lost)
        if not stays.any():
            delete_runs(Run.objects.filter(pk=run.pk))
            self.deleted += 1
            return
        for name in arrays:
            if name in ("key", "topic", "confidence") or name.startswith(f"{OWN}post_"):
                arrays[name] = arrays[name][stays]
        placed = pl.DataFrame({name: arrays[name] for name in ("topic", "confidence")}).filter(
            pl.col("topic") >= 0
        )
        sizes = np.bincount(placed["topic"].to_numpy(), minlength=run.topic_count).tolist()
        topics = list(run.topics.all())
        for topic in topics:
            topic.size = sizes[topic.number]
        Topic.objects.bulk_update(topics, ["size"])
        run.post_count, run.file = int(stays.sum()), files.save_arrays(run.folder, arrays)
        run.details |= {
            "unassigned": run.post_count - len(placed),
            "largest_share": max(sizes, default=0) / run.post_count,
            "by_confidence": np.bincount(placed.select(CONFIDENCE_TENTH).to_series(), minlength=10).tolist(),
        }
        run.save(update_fields=["post_count", "file", "details"])
        run.scores.all().delete()

    def _story(self, story: Story) -> None:
        if (left := self._left(story, files.load_frame(story.file))) is None:
            return
        if count := left["is_in"].sum():
            file = files.save_frame(editing.folder(story.dataset), left)
            Story.objects.filter(pk=story.pk).update(file=file, post_count=count)
        else:
            story.delete()
            self.deleted += 1

    def _split(self, split: Split) -> None:
        """It is only a proposal; the stories that were kept from it stay."""
        if self.found.is_erased(files.load_frame(split.file)["key"]).any():
            splitting.discard(split)
            self.deleted += 1

    def _level(self, level: Level) -> None:
        """A model holds the words that it learned from, so it has to learn again."""
        if level.posts_file and self._left(level.classifier, level.frame) is not None:
            level.classifier.levels.update(results={}, model_file="", posts_file="")
            jobs = Job.objects.filter(classifier=level.classifier)
            jobs.update(state=State.CANCELLED)
            lifecycle.retry(jobs)

    def _model_labels(self, applied: ModelLabels) -> None:
        if not applied.posts_file or (left := self._left(applied, applied.frame)) is None:
            return
        if left.is_empty():
            launching.delete(applied)
            self.deleted += 1
            return
        shares = files.load_arrays(applied.shares_file)["shares"][left["text"].unique().sort().to_numpy()]
        left = left.with_columns(pl.col("text").rank("dense") - 1)
        counts = Counter(left["place"])
        applied.classes = [[label, counts[place]] for place, label in enumerate(applied.labels)]
        applied.posts_file = files.save_frame(applied.folder, left)
        applied.shares_file = files.save_arrays(applied.folder, {"shares": shares})
        applied.save(update_fields=["classes", "posts_file", "shares_file"])

    def _linked_pages(self, batch: LinkedPages) -> None:
        """A page that only erased posts linked to tells what they said. Another may show one of them."""
        if not batch.file:
            return
        urls = {url for post in self.found.erased.values() for url in post.urls} - self.found.other_urls
        theirs = set(pl.DataFrame({"url": list(urls)}, {"url": pl.String}).select(LINK).to_series())
        pages = files.load_frame(batch.file)
        rows = [
            (link, text and self.scrubber.prose(text))
            for link, text in pages.rows()
            if link not in theirs and not self.found.tombstones.link(link)
        ]
        if rows != pages.rows():
            batch.file = files.save_frame(batch.folder, pl.DataFrame(rows, pages.schema, orient="row"))
            batch.page_count = sum(text is not None for _, text in rows)
            batch.save(update_fields=["file", "page_count"])


def _keys(keys: Any) -> pl.DataFrame:
    return pl.DataFrame({"key": list(keys)}, {"key": pl.Int64})


STEPS: dict[type[Model], Callable[[Results, Any], None]] = {
    Round: Results._round,
    Study: Results._study,
    GoldSet: Results._gold,
    Run: Results._run,
    Story: Results._story,
    Split: Results._split,
    Level: Results._level,
    ModelLabels: Results._model_labels,
    LinkedPages: Results._linked_pages,
}
