"""The job that erases a post or an author from every dataset of a project.

All that the database says changes in one transaction. Files go afterwards, and a second attempt at
the same job finishes whatever the first left.
"""

import time
from datetime import datetime
from functools import partial
from itertools import chain, groupby
from operator import attrgetter

import polars as pl
from django.db import connection, transaction
from django.db.models import F
from django.utils import timezone

from analysis.privacy.counting import delete_look_ups
from analysis.privacy.finding import ASKED, CHANGED, COPIES, Found, find
from analysis.privacy.models import LOOK_UP, Erasure, about
from analysis.privacy.scrubbing import Scrubber
from annotation.datasets import authors, history, storing, versioning
from annotation.datasets.derived import make_ready
from annotation.datasets.models import Author, Dataset, EarlierCopy, Post, Tombstone, Version
from topicsite import bulk, files
from topicsite.deleting import delete
from topicsite.errors import InputError
from topicsite.forgetting import Forgetting
from topicsite.jobs import lifecycle
from topicsite.jobs.models import ACTIVE
from topicsite.jobs.work import Work
from topicsite.operations.copies import beyond_reach
from topicsite.progress import part
from topicsite.projects.models import Project, User
from topicsite.stored.registry import registry, rows_of

CHECKPOINT_TRIES = 5


@transaction.atomic
def start_erasure(
    project: Project, user: User, post: Post | None = None, author: str = "", only_looks: bool = False
) -> Erasure:
    kind, verb = (LOOK_UP, "Count what would go with") if only_looks else ("erase", "Erase")
    job = lifecycle.submit(kind, project, user, f"{verb} {'an author' if author else 'a post'}")
    return project.erasures.create(
        job=job, post_key=post.pk if post else None, author=author, is_of_author=bool(author), created_by=user
    )


def perform(work: Work) -> None:
    erasure = Erasure.objects.select_related("project").get(job=work.job)
    project, unwanted = erasure.project, None
    earlier = set(files.names_under(project.folder))
    while unwanted is None:
        seen = _versions(project)
        found = find(erasure, part(work.progress, 0, 0.6))
        work.progress("Building the search index again", 0.6)
        scrubber = Scrubber(found)
        for post in filter(None, chain(found.cleaned.values(), found.earlier.values())):
            post.extra = {name: scrubber.prose(cell) for name, cell in post.extra.items()}
        versions = _versions_without(found)
        earlier.update(name for version in versions for name in (version.posts_file, version.index_file))
        with work.writing():
            others = project.jobs.filter(state__in=ACTIVE).exclude(pk=work.job.pk)
            list(others.select_for_update())  # so that none finishes in between
            if seen == _versions(project):
                earlier.update(_named_files(project))
                _erase(erasure, found, scrubber, versions)
                # A running job has read the posts as they were.
                queues = lifecycle.interrupt(others, "It starts again after an erasure")
                transaction.on_commit(partial(lifecycle.nudge, queues))
                unwanted = (earlier | _written_by_jobs(project)) - _named_files(project, only_needed=True)
    work.progress("Deleting files", 0.85)
    faults = [fault for name in unwanted if (fault := _fault_in_deleting(name))]
    work.progress("Clearing the database's free space", 0.9)
    _compact()
    if faults:
        raise InputError(
            f"Files that may still hold it: {len(faults):,}. Retry once they are free. {faults[0]}"
        )
    for dataset in project.datasets.ready().filter(pk__in=list(found.datasets)):
        make_ready(dataset)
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


def _named_files(project: Project, only_needed: bool = False) -> set[str]:
    """A row's `files` are its job's input, and are needed only until that has ended."""
    names: set[str] = set()
    for stored in registry():
        rows = stored.rows(project)
        is_input = only_needed and "files" in stored.shapes
        names.update(stored.file_names(rows.filter(job__state__in=ACTIVE) if is_input else rows))
    return names


def _written_by_jobs(project: Project) -> set[str]:
    """Jobs write just before they commit. A file elsewhere may be a page's that is waiting for the lock."""
    folders = {each.folder for each in registry() if "job" in each.shapes or each.is_expendable}
    return {name for name in files.names_under(project.folder) if folders & set(name.split("/")[:-1])}


def _versions_without(found: Found) -> list[Version]:
    """With new files, which every cache goes by."""
    versions = Version.objects.filter(dataset__in=list(found.datasets)).order_by("dataset", "number")
    columns = ("text", "reply_to", "quote_of", "mentions", "hashtags", "urls")

    def layer_of(version: Version) -> pl.DataFrame:
        posts, cleaned = (
            files.load_frame(version.posts_file),
            found.cleaned_in(version.dataset_id, version.number),
        )
        changes = pl.DataFrame(
            [(key, *(getattr(post, name) for name in columns)) for key, post in cleaned.items()],
            {name: posts.schema[name] for name in ("key", *columns)},
            orient="row",
        )
        return posts.filter(~found.is_erased(posts["key"])).update(changes, on="key")

    for _, of_dataset in groupby(versions, attrgetter("dataset_id")):
        versioning.store_all(list(of_dataset), layer_of)
    return list(versions)


def _erase(erasure: Erasure, found: Found, scrubber: Scrubber, versions: list[Version]) -> None:
    project, now = erasure.project, timezone.now()
    digests = found.tombstones.digests.difference(
        rows_of(Tombstone, project).values_list("digest", flat=True)
    )
    bulk.insert(Tombstone, ("project_id", "digest"), [(project.pk, digest) for digest in sorted(digests)])
    results = _forget(erasure, found, scrubber)
    for batch in bulk.batches(found.erased):
        Post.objects.filter(pk__in=batch).delete()
    for dataset in project.datasets.all():
        history.roll_back(dataset.pk, dataset.version)
        history.overwrite(found.cleaned_in(dataset.pk, dataset.version))
    for (_, key, replaced_in), copy in found.earlier.items():
        if copy:
            EarlierCopy.objects.filter(post=key, replaced_in=replaced_in).update(**storing.as_fields(copy))
    authors.forget(rows_of(Author, project), found.tombstones, scrubber.prose)
    for version in versions:
        version.save(update_fields=versioning.STORED_FIELDS)
    project.datasets.filter(pk__in=list(found.datasets)).update(erased_from_at=now)
    emptied = list(project.datasets.filter(versions__number=F("version"), versions__post_count=0))
    for dataset in emptied:
        delete(dataset)
    for stored in registry():
        if stored.after_erasure:
            stored.after_erasure(stored.rows(project), results)
    delete_look_ups(project)
    scrubbed = scrubber.scrub(project)
    if erasure.erased_at is None:
        erasure.counts = [
            ["Posts erased, with retweets and copies", found.total(ASKED, COPIES)],
            ["Other posts that named or quoted them", found.total(CHANGED)],
            ["Notes, names and lists of terms changed", scrubbed],
            ["Results deleted", results.deleted],
            ["Datasets deleted for having no post left", len(emptied)],
        ]
        erasure.post_key, erasure.author, erasure.erased_at = None, "", now
        erasure.unreached = [[what, when.isoformat()] for what, when in unreached(project)]
        erasure.save()


def unreached(project: Project) -> list[tuple[str, datetime]]:
    """The copies of the project that the site knows of, and cannot change."""
    downloads = (each.downloads(each.rows(project)) for each in registry() if each.downloads)
    return beyond_reach(project.created_at) + list(chain(*downloads))


def _forget(erasure: Erasure, found: Found, scrubber: Scrubber) -> Forgetting:
    """Take the posts out of every stored result, and mark each that changes."""
    cleaned = {*found.cleaned, *(place.key for place, copy in found.earlier.items() if copy)}
    results = Forgetting(
        found.erased, cleaned, list(found.datasets), found.lost_urls, found.tombstones.link, scrubber.prose
    )
    for stored in registry():
        for key in list(stored.rows(erasure.project).values_list("pk", flat=True)) if stored.forget else ():
            # An earlier step may have changed or deleted it.
            if stored.forget and (row := stored.all().filter(pk=key).first()):
                stored.forget(row, results)
    for stored in registry():
        lost = results.marked[stored.model]
        for key, dataset in (
            stored.all().filter(pk__in=lost).values_list("pk", stored.parents[Dataset]) if lost else ()
        ):
            fields = {"dataset_id": dataset, "about": about(stored.model, key)}
            erasure.marks.get_or_create(**fields, defaults={"posts": lost[key]})
    return results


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
