"""The import job. Its posts carry the next version's number, so nothing shows them until it has finished."""

import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import asdict
from itertools import chain

import polars as pl
from django.db.models import Q, QuerySet

from annotation.datasets import history
from annotation.datasets.adding import Addition, Counts
from annotation.datasets.drafts import Draft
from annotation.datasets.exclusions import Excluded
from annotation.datasets.models import Dataset, Upload, labels_imported
from annotation.datasets.screening import Screen
from annotation.formats import ReadOptions, Report, read_posts, record
from annotation.formats.reading import NoPostsError
from annotation.formats.spool import in_batches
from topicsite import bulk, files
from topicsite.ahead import read_ahead
from topicsite.errors import InputError
from topicsite.jobs.models import Job, State
from topicsite.jobs.work import Work
from topicsite.progress import Progress, part

REJECTED_SHOWN = 50


def perform(work: Work) -> None:
    upload = work.job.upload
    dataset = reserve(work)
    report, screen, draft = Report(), Screen(dataset), Draft(dataset)
    counts = (_add if dataset.version else _begin)(work, screen, draft, report)
    if screen.is_needed:
        screen.redact(report)
    if screen.kept_out and not (counts.new or dataset.version):
        raise InputError("Every post in it, or its author, has been erased from this project.")
    work.progress("Building the search index", 0.75)
    posts = draft.store() if counts.new or draft.changed or counts.removed else None
    if report.rejected:
        rejected = pl.DataFrame([asdict(row) for row in report.rejected])
        upload.rejected_file = files.save_frame(f"{dataset.folder}/rejected", rejected)
    upload.report = {
        "format": report.format,
        "added": counts.new,
        "skipped": counts.known,
        "completed": counts.completed,
        "in_conflict": counts.in_conflict,
        "changed": draft.changed,
        "removed": counts.removed,
        "duplicates": report.duplicates,
        "rejected": report.rejected_count,
        "first_rejected": [(row.file, row.line, row.cause) for row in report.rejected[:REJECTED_SHOWN]],
        "notes": [*report.columns.values(), *report.notes],
    }
    with work.finishing():
        if posts is None:
            draft.abandon()
        else:
            draft.publish()
            if draft.has_labels:
                labels_imported.send(Upload, upload=upload, version=draft.version, posts=posts)
        upload.save(update_fields=["report", "rejected_file"])
        # Before the commit, so that the import is not called done while the real names are still stored.
        for name in upload.files if screen.is_needed else ():
            files.delete(name)
    if posts is not None:
        Excluded.today(draft.version)  # so that no page waits while the rules are applied to the new posts


def clean_up(job: Job) -> None:
    dataset = _lock_dataset(job)
    if not _other_imports(job, dataset).exists():
        _remove_unfinished(dataset)


def _lock_dataset(job: Job) -> Dataset:
    return Dataset.objects.select_for_update().get(uploads=job.upload)


def _other_imports(job: Job, dataset: Dataset) -> QuerySet[Job]:
    return Job.objects.filter(upload__dataset=dataset, state=State.RUNNING).exclude(pk=job.pk)


def _remove_unfinished(dataset: Dataset) -> None:
    history.roll_back(dataset.pk, dataset.version)
    files.delete_folder(f"{dataset.folder}/versions/{dataset.version + 1}")


def reserve(work: Work) -> Dataset:
    """Wait for any import into the same dataset that started earlier, since both would make one version."""
    job = work.job
    earlier = Q(started_at__lt=job.started_at) | Q(started_at=job.started_at, pk__lt=job.pk)
    while True:
        with work.writing():
            dataset = _lock_dataset(job)
            if not _other_imports(job, dataset).filter(earlier).exists():
                _remove_unfinished(dataset)
                return dataset
        work.progress("Waiting for another import into this dataset", 0)
        time.sleep(0.5)


def _read(upload: Upload, screen: Screen, report: Report, progress: Progress) -> Iterable[record.Post]:
    posts = read_posts(upload.paths(), ReadOptions(**upload.options), report, progress, context=True)
    return screen.passed(posts) if screen.is_needed else posts


def _begin(work: Work, screen: Screen, draft: Draft, report: Report) -> Counts:
    """A first import has nothing to compare its posts with, so it stores them while it reads on."""
    upload = work.job.upload

    def batches(progress: Progress) -> Iterator[Sequence[bulk.Row]]:
        for batch in in_batches(_read(upload, screen, report, progress)):
            yield draft.rows_of(batch)

    for rows in read_ahead(batches, part(work.progress, 0, 0.7)):
        # Short transactions let coders save in between.
        with work.writing():
            draft.insert(rows)
    draft.deleted_ids = screen.stored_ids(report.deleted_ids)
    return Counts(new=draft.added)


def _add(work: Work, screen: Screen, draft: Draft, report: Report) -> Counts:
    upload = work.job.upload
    with closing(Addition(draft.version.dataset.current, report)) as addition:
        try:
            addition.gather(_read(upload, screen, report, part(work.progress, 0, 0.4)))
        except NoPostsError:
            if not report.deleted_ids:
                raise
        work.progress("Comparing with the dataset's posts", 0.4)
        addition.settle(screen.stored_ids(report.deleted_ids))
        counts = addition.counts
        for step in chain(addition.arrivals(), addition.consequences()):
            work.progress(
                "Storing the posts", 0.5 + 0.25 * (counts.new + counts.known) / max(report.posts, 1)
            )
            rows = draft.rows_of(step.new)
            with work.writing():
                draft.insert(rows)
                draft.replace(step.changed)
                draft.remove(step.removed)
    for post_id, clash, text in addition.conflicts:
        report.reject(upload.title, 0, f"The dataset has the id {post_id} with a different {clash}.", text)
    draft.deleted_ids = addition.deleted_ids
    return counts
