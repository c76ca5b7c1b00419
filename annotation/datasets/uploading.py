"""An upload's life before its job runs: stored, confirmed or discarded."""

import io
import re
import shutil
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path, PurePosixPath

import orjson
from django.core.files import File
from django.db import transaction
from django.db.models import QuerySet

from annotation.datasets.choices import remembered
from annotation.datasets.models import Dataset, Upload
from annotation.datasets.sample import sample_rows
from annotation.formats import ReadOptions, keep_public
from topicsite import files
from topicsite.deleting import delete
from topicsite.errors import InputError
from topicsite.jobs.lifecycle import submit
from topicsite.jobs.models import STOPPED, Job
from topicsite.jobs.work import clean_up
from topicsite.projects.models import Project, User

_ENDINGS = re.compile(r"(\.[a-z][a-z0-9]{1,6})?(\.(gz|zst|bz2|xz|zip))?$", re.IGNORECASE)


def uploads_of(project: Project) -> QuerySet[Upload]:
    """Those into a dataset that is in the bin are there with it."""
    return project.uploads.filter(dataset__deleted_at=None)


def receive(project: Project, user: User, uploaded: Sequence[File], dataset: Dataset | None = None) -> Upload:
    """Store files, less the private material that archives hold."""
    stored: list[str] = []
    try:
        for file in uploaded:
            with local_copy(file) as path:
                keep_public(path)
                with path.open("rb") as public:
                    stored.append(files.save(f"{project.folder}/uploads", path.name, public))
    except BaseException:
        for name in stored:
            files.delete(name)
        raise
    upload = Upload(project=project, dataset=dataset, uploaded_by=user, files=stored)
    if dataset:
        upload.options = asdict(remembered(dataset, upload.paths()))
    upload.save()
    return upload


@contextmanager
def local_copy(file: File) -> Iterator[Path]:
    """An uploaded file on disk under a safe form of its own name, which readers use in their messages."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, re.sub(r"[^\w. -]+", "_", file.name or "")[-60:].strip(". ") or "upload")
        with path.open("wb") as copy:
            shutil.copyfileobj(file, copy)
        yield path


def suggested_name(upload: Upload) -> str:
    """The first file's name, less the endings that say what kind of file it is."""
    name = PurePosixPath(upload.files[0]).name
    return _ENDINGS.sub("", name) or name


def remember(upload: Upload, options: ReadOptions) -> None:
    """Keep the preview's choices, unless the import has been started since the page was loaded."""
    Upload.objects.filter(pk=upload.pk, job=upload.job).update(options=asdict(options))


@transaction.atomic
def start_import(
    upload: Upload,
    name: str,
    options: ReadOptions,
    is_synthetic: bool = False,
    pseudonymise: bool = False,
    kept_columns: list[str] | None = None,
    user: User | None = None,
) -> None:
    """Queue the import, or queue it again with other options after it has stopped.

    `user` is whoever starts it, who need not be the one who uploaded it.
    """
    upload = Upload.objects.select_for_update().get(pk=upload.pk)
    earlier = upload.job
    if earlier and not earlier.has_stopped:
        return
    if upload.dataset is None:
        upload.dataset = Dataset(project=upload.project, is_synthetic=is_synthetic)
    if not upload.dataset.version:
        upload.dataset.name, upload.dataset.is_pseudonymised = name, pseudonymise
        upload.dataset.save()
    if upload.dataset.is_pseudonymised and kept_columns is not None:
        Dataset.objects.filter(pk=upload.dataset.pk).update(kept_columns=kept_columns)
    upload.options = asdict(options)
    title = f"Import {upload.title}"
    upload.job = submit("import", upload.project, user or upload.uploaded_by, title)
    upload.save()
    if earlier:
        earlier.delete()


@transaction.atomic
def discard(upload: Upload) -> None:
    if upload.job and not Job.objects.select_for_update().filter(pk=upload.job.pk, state__in=STOPPED):
        raise InputError(
            "Only an upload that is waiting for you, has failed or was cancelled can be discarded."
        )
    if upload.job:
        clean_up(upload.job)
    delete(upload.dataset if upload.dataset and not upload.dataset.version else upload)


def import_sample(project: Project, user: User) -> Upload:
    lines = b"".join(orjson.dumps(row) + b"\n" for row in sample_rows())
    upload = receive(project, user, [File(io.BytesIO(lines), "synthetic-sample.jsonl")])
    start_import(upload, "Sample town", ReadOptions(), is_synthetic=True)
    return upload
