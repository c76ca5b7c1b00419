"""The job that erases a post or an author from every dataset of a project.

All that the database says changes in one transaction. Files go afterwards, and a second attempt at
the same job finishes whatever the first left.
"""

import time
from datetime import datetime

import polars as pl
from django.db import connection, transaction
from django.db.models import F, QuerySet
from django.utils import timezone

from analysis.bundle.models import Form
from analysis.overview.bin import jobs_of
from analysis.privacy.counting import delete_look_ups
from analysis.privacy.finding import ASKED, BATCH, CHANGED, COPIES, Found, find
from analysis.privacy.inventory import rows_of, stored_names
from analysis.privacy.models import LOOK_UP, Erasure
from analysis.privacy.results import Results
from analysis.privacy.scrubbing import Scrubber
from analysis.runs.models import CachedArray
from annotation.datasets import storing, uploading, versioning
from annotation.datasets.models import Dataset, Post, Tombstone, Version
from annotation.judging.models import Batch
from annotation.labelling.models import Round
from annotation.labelling.seating import recount
from topicsite import files
from topicsite.errors import InputError
from topicsite.jobs import lifecycle
from topicsite.jobs.models import ACTIVE, Job, State
from topicsite.jobs.work import Work
from topicsite.operations.copies import beyond_reach
from topicsite.progress import part
from topicsite.projects.models import Project, User

CHECKPOINT_TRIES = 5
# Jobs write these just before they commit. A file elsewhere may be a page's that is waiting for the lock.
WRITTEN_BY_JOBS = ("/bundles/", "/classifiers/", "/cache/", "/rejected/", "/links/")


@transaction.atomic
def start_erasure(
    project: Project, user: User, post: Post | None = None, author: str = "", only_looks: bool = False
) -> Erasure:
    kind, verb = (LOOK_UP, "Count what would go with") if only_looks else ("erase", "Erase")
    job = lifecycle.submit(kind, project, user, f"{verb} {'an author' if author else 'a post'}")
    erasure = project.erasures.create(
        job=job, post_key=post.pk if post else None, author=author, is_of_author=bool(author), created_by=user
    )
    job.url = erasure.get_absolute_url()
    job.save(update_fields=["url"])
    return erasure


def perform(work: Work) -> None:
    erasure = Erasure.objects.select_related("project").get(job=work.job)
    project, unwanted = erasure.project, None
    earlier = set(files.names_under(project.folder))
    while unwanted is None:
        seen = _versions(project)
        found = find(erasure, part(work.progress, 0, 0.6))
        work.progress("Building the search index again", 0.6)
        scrubber = Scrubber(found)
        for post in found.cleaned.values():
            post.extra = {name: scrubber.prose(cell) for name, cell in post.extra.items()}
        versions = _versions_without(found)
        earlier.update(name for version in versions for name in (version.posts_file, version.index_file))
        with work.writing():
            others = project.jobs.filter(state__in=ACTIVE).exclude(pk=work.job.pk)
            list(others.select_for_update())  # so that none finishes in between
            if seen == _versions(project):
                earlier.update(stored_names(project), _uploaded(project, State.values))
                _erase(erasure, found, scrubber, versions)
                _restart(others)
                earlier.update(
                    name
                    for name in files.names_under(project.folder)
                    if any(map(name.count, WRITTEN_BY_JOBS))
                )
                unwanted = earlier - {*stored_names(project), *_uploaded(project, ACTIVE)}
    work.progress("Deleting files", 0.85)
    faults = [fault for name in unwanted if (fault := _fault_in_deleting(name))]
    work.progress("Clearing the database's free space", 0.9)
    _compact()
    if faults:
        raise InputError(
            f"Files that may still hold it: {len(faults):,}. Retry once they are free. {faults[0]}"
        )
    with work.finishing():
        pass


def _fault_in_deleting(name: str) -> str:
    try:
        files.delete(name)
    except OSError as error:
        return f"{error.filename or name} {error.strerror or error}."
    return ""


def _versions(project: Project) -> list[str]:
    """Another import, or another erasure, changes these."""
    return list(rows_of(Version, project).values_list("posts_file", flat=True))


def _uploaded(project: Project, states: tuple[State, ...] | list[str]) -> list[str]:
    uploads = project.uploads.filter(job__state__in=states)
    return [name for names in uploads.values_list("files", flat=True) for name in names]


def _versions_without(found: Found) -> list[Version]:
    """With new files, which every cache goes by."""
    versions = list(Version.objects.filter(dataset__in=list(found.datasets)).select_related("dataset"))
    columns = ("text", "reply_to", "quote_of", "mentions", "hashtags", "urls")
    for version in versions:
        posts = version.frame
        cleaned = pl.DataFrame(
            [(key, *(getattr(post, name) for name in columns)) for key, post in found.cleaned.items()],
            {name: posts.schema[name] for name in ("key", *columns)},
            orient="row",
        )
        left = posts.filter(~found.is_erased(posts["key"])).update(cleaned, on="key")
        # A filtered frame still has the dropped strings in its buffers. Arrow's old layout shares none.
        packed = left.write_ipc(None, compat_level=pl.CompatLevel.oldest())
        versioning.store(version, pl.read_ipc(packed.getvalue()))
    return versions


def _erase(erasure: Erasure, found: Found, scrubber: Scrubber, versions: list[Version]) -> None:
    project, now = erasure.project, timezone.now()
    stones = (Tombstone(project=project, digest=digest) for digest in found.tombstones.digests)
    Tombstone.objects.bulk_create(stones, ignore_conflicts=True)
    results = Results(erasure, found, scrubber)
    results.forget()
    keys = list(found.erased)
    for start in range(0, len(keys), BATCH):
        Post.objects.filter(pk__in=keys[start : start + BATCH]).delete()
    for round_ in rows_of(Round, project):
        recount(round_)
    for key, post in found.cleaned.items():
        Post.objects.filter(pk=key).update(**storing.as_fields(post))
    for version in versions:
        version.save(update_fields=versioning.STORED_FIELDS)
    for dataset in project.datasets.all():
        storing.delete_after(dataset.pk, dataset.version)
    project.datasets.filter(pk__in=list(found.datasets)).update(erased_from_at=now)
    emptied = _delete_emptied(project)
    _delete_copies(project, found)
    delete_look_ups(project)
    scrubbed = scrubber.scrub(project)
    if erasure.erased_at is None:
        erasure.counts = [
            ["Posts erased, with retweets and copies", found.total(ASKED, COPIES)],
            ["Other posts that named or quoted them", found.total(CHANGED)],
            ["Notes, names and lists of terms changed", scrubbed],
            ["Results deleted", results.deleted],
            ["Datasets deleted for having no post left", emptied],
        ]
        erasure.post_key, erasure.author, erasure.erased_at = None, "", now
        erasure.unreached = [[what, when.isoformat()] for what, when in unreached(project)]
        erasure.save()


def unreached(project: Project) -> list[tuple[str, datetime]]:
    """The copies of the project that the site knows of, and cannot change."""
    bundles = project.bundles.exclude(downloaded_at=None).order_by("pk")
    return beyond_reach(project.created_at) + [
        (f"A downloaded replication bundle ({Form(bundle.form).label.lower()})", bundle.created_at)
        for bundle in bundles
    ]


def _delete_emptied(project: Project) -> int:
    emptied = list(
        Dataset.objects.filter(project=project, versions__number=F("version"), versions__post_count=0)
    )
    for dataset in emptied:
        jobs = list(jobs_of(dataset).values_list("pk", flat=True))
        dataset.delete()
        Job.objects.filter(pk__in=jobs).delete()
    return len(emptied)


def _delete_copies(project: Project, found: Found) -> None:
    """Files that cannot be edited go whole. Any of them may hold the post, in a row that was never read."""
    for upload in project.uploads.exclude(job__state__in=[*ACTIVE, State.DONE]):
        uploading.discard(upload)
    project.uploads.update(rejected_file="")
    rows_of(Batch, project).filter(imported_at=None).delete()
    rows_of(Batch, project).update(file="")
    CachedArray.objects.filter(dataset__in=list(found.datasets)).delete()
    project.bundles.update(file="", replaced=[])


def _restart(jobs: QuerySet[Job]) -> None:
    """A running job has read the posts as they were."""
    running = jobs.filter(state=State.RUNNING)
    queues = list(running.values_list("queue", flat=True))
    running.update(**lifecycle.WAITING, attempts=F("attempts") - 1, stage="It starts again after an erasure")
    transaction.on_commit(lambda: lifecycle.nudge(queues))


def _compact() -> None:
    """SQLite keeps deleted rows in its free pages and its log."""
    if connection.vendor != "sqlite" or connection.in_atomic_block:
        return
    with connection.cursor() as cursor:
        cursor.execute("VACUUM")
        for _ in range(CHECKPOINT_TRIES):
            is_busy, *_ = cursor.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()
            if not is_busy:
                return
            time.sleep(1)
    raise InputError("It is erased, but a long read keeps it in the database's log. Retry to clear that.")
