"""The import job. Its posts carry the next version's number, so nothing shows them until it has finished."""

import time
from collections.abc import Callable, Iterable, Iterator
from dataclasses import asdict, dataclass, field
from itertools import islice

import polars as pl
from django.db.models import Q, QuerySet

from annotation.datasets import snapshot, storing, versioning
from annotation.datasets.models import Dataset, Post, Upload, Version, labels_imported
from annotation.datasets.screening import Screen
from annotation.formats import ReadOptions, Report, read_posts, record
from topicsite import bulk, files
from topicsite.ahead import read_ahead
from topicsite.errors import InputError
from topicsite.jobs.models import Job, State
from topicsite.jobs.work import Work
from topicsite.progress import Progress, part

BATCH = 5000
REJECTED_SHOWN = 50


@dataclass
class Tally:
    added: int = 0
    skipped: int = 0
    frames: list[pl.DataFrame] = field(default_factory=list)
    extra_columns: dict[str, str] = field(default_factory=dict)


def perform(work: Work) -> None:
    upload = work.job.upload
    dataset = _reserve(work)
    report = Report()
    options = ReadOptions(**upload.options)
    screen = Screen(dataset)

    def read(progress: Progress) -> Iterable[record.Post]:
        posts = read_posts(upload.paths(), options, report, progress, context=True)
        return screen.passed(posts) if screen.is_needed else posts

    tally = _store(work, dataset, read)
    if screen.is_needed:
        screen.redact(report)
    if screen.kept_out and not (tally.added or dataset.version):
        raise InputError("Every post in it, or its author, has been erased from this project.")
    has_labels = any((frame["label"] != "").any() for frame in tally.frames)
    version, labels = _next_version(work, dataset, tally) if tally.added else (None, None)
    if report.rejected:
        rejected = pl.DataFrame([asdict(row) for row in report.rejected])
        upload.rejected_file = files.save_frame(f"{dataset.folder}/rejected", rejected)
    upload.report = {
        "format": report.format,
        "added": tally.added,
        "skipped": tally.skipped,
        "duplicates": report.duplicates,
        "rejected": report.rejected_count,
        "first_rejected": [(row.file, row.line, row.cause) for row in report.rejected[:REJECTED_SHOWN]],
        "notes": [*report.columns.values(), *report.notes],
    }
    with work.finishing():
        if version:
            version.save()
            Dataset.objects.filter(pk=dataset.pk).update(version=version.number)
            if has_labels and labels is not None:
                labels_imported.send(Upload, upload=upload, version=version, labels=labels)
        else:
            storing.delete_after(dataset.pk, dataset.version)
        upload.save(update_fields=["report", "rejected_file"])
        # Before the commit, so that the import is not called done while the real names are still stored.
        for name in upload.files if screen.is_needed else ():
            files.delete(name)


def clean_up(job: Job) -> None:
    dataset = _lock_dataset(job)
    if not _other_imports(job, dataset).exists():
        _remove_unfinished(dataset)


def _lock_dataset(job: Job) -> Dataset:
    return Dataset.objects.select_for_update().get(uploads=job.upload)


def _other_imports(job: Job, dataset: Dataset) -> QuerySet[Job]:
    return Job.objects.filter(upload__dataset=dataset, state=State.RUNNING).exclude(pk=job.pk)


def _remove_unfinished(dataset: Dataset) -> None:
    storing.delete_after(dataset.pk, dataset.version)
    files.delete_folder(f"{dataset.folder}/versions/{dataset.version + 1}")


def _reserve(work: Work) -> Dataset:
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


def _store(work: Work, dataset: Dataset, read: Callable[[Progress], Iterable[record.Post]]) -> Tally:
    known = set(dataset.current.frame["id"]) if dataset.version else set()
    known_context = set(dataset.posts.filter(is_context=True).values_list("source_id", flat=True))
    tally = Tally(extra_columns=dict.fromkeys(dataset.current.extra_columns if known else (), ""))

    def batches(progress: Progress) -> Iterator[list[bulk.Row]]:
        stream = iter(read(progress))
        while batch := list(islice(stream, BATCH)):
            rows = []
            for post in batch:
                if post.id in known or (post.is_context and post.id in known_context):
                    tally.skipped += not post.is_context
                    continue
                rows.append(storing.as_row(dataset.pk, dataset.version + 1, post))
                if not post.is_context:
                    tally.added += 1
                    tally.extra_columns.update(post.extra)
            yield rows

    for rows in read_ahead(batches, part(work.progress, 0, 0.7)):
        # Short transactions let coders save in between.
        with work.writing():
            keys = bulk.insert(Post, storing.COLUMNS, rows)
        tally.frames.append(snapshot.framed(rows, keys))
    return tally


def _next_version(work: Work, dataset: Dataset, tally: Tally) -> tuple[Version, pl.DataFrame]:
    """The version, not saved yet, and its imported labels."""
    version = Version(dataset=dataset, number=dataset.version + 1, extra_columns=list(tally.extra_columns))
    work.progress("Putting the posts in order", 0.7)
    posts = versioning.posts_of(version, tally.frames)
    tally.frames.clear()
    work.progress("Building the search index", 0.8)
    versioning.store(version, posts)
    return version, posts.select("key", "label").filter(pl.col("label") != "")
