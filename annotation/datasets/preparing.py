"""What is worked out from all of a version's posts. With many, a job does that while the page waits.

A job, a download or a form cannot be put off, and does the work itself.
"""

from collections.abc import Callable
from contextlib import suppress
from contextvars import ContextVar
from functools import wraps
from hashlib import sha256
from typing import Any

import numpy as np
import polars as pl
from django.db import transaction
from django.http import HttpRequest, HttpResponseBase
from django.shortcuts import render
from django.utils.module_loading import import_string
from numpy.typing import NDArray

from annotation.datasets.caching import cached_by_files
from annotation.datasets.models import Errand, Version
from topicsite import files
from topicsite.jobs import lifecycle
from topicsite.jobs.models import Job
from topicsite.jobs.work import Work

FEW_POSTS, FEW_BYTES = 20_000, 3_000_000

Numbers = NDArray[np.integer]
_can_wait = ContextVar("can_wait", default=False)


class NotReadyError(Exception):
    """Its arguments are a version, the function that a job is to call with it, and the keys to pass too."""


def is_much(texts: pl.Series) -> bool:
    return len(texts) > FEW_POSTS or texts.estimated_size() > FEW_BYTES


def leave_to_a_job(version: Version, function: Callable[..., Any], *keys: int) -> None:
    """Call it before the work. It returns only where no page can wait instead."""
    if _can_wait.get():
        raise NotReadyError(version, function, keys)


def stored_by_a_job(function: Callable[..., Numbers]) -> Callable[..., Numbers]:
    """For a function at the top of its module. It takes a version, and keys of rows that never change.

    An erasure drops what it gave.
    """

    @cached_by_files(8)
    @wraps(function)
    def stored(version: Version, *keys: int) -> Numbers:
        if not is_much(version.frame["text"]):
            return function(version, *keys)
        errands = Errand.objects.filter(**(errand := _errand(version, function, keys)))
        if found := errands.filter(made_from=version.posts_file).exclude(file="").first():
            with suppress(FileNotFoundError):
                return files.load_arrays(found.file)["numbers"]
        leave_to_a_job(version, function, *keys)
        numbers = function(version, *keys)
        file = files.save_arrays(f"{version.dataset.folder}/errands", {"numbers": numbers})
        with files.deleted_on_failure(file), transaction.atomic():
            earlier, _ = errands.select_for_update().get_or_create(**errand)
            errands.update(file=file, made_from=version.posts_file)
            transaction.on_commit(lambda: files.delete(earlier.file), robust=True)
        return numbers

    return stored


def or_waiting(
    request: HttpRequest, view: Callable[[], HttpResponseBase], template: str = "datasets/preparing.html"
) -> HttpResponseBase:
    """The view's answer, or the progress of a job that it needs first."""
    token = _can_wait.set(True)
    try:
        return view()
    except NotReadyError as error:
        job = _job_for(*error.args)
    finally:
        _can_wait.reset(token)
    return render(request, template, {"job": job}, status=202)


def start_early(version: Version, function: Callable[[Version], Any]) -> None:
    """Queue the job for a function that is `stored_by_a_job`, before a page asks."""
    if is_much(version.frame["text"]):
        _job_for(version, function, ())


def perform(work: Work) -> None:
    errand = work.job.errand
    if version := errand.dataset.versions.filter(number=errand.number).first():
        # Past the cache of this process, which may have a result whose file is lost.
        function = import_string(errand.name.split()[0])
        getattr(function, "__wrapped__", function)(version, *errand.options["keys"])
    with work.finishing():
        pass


@transaction.atomic
def _job_for(version: Version, function: Callable[..., Any], keys: tuple[int, ...]) -> Job:
    errand, _ = Errand.objects.select_for_update().get_or_create(**_errand(version, function, keys))
    if errand.job is None:
        title = f"Read all the posts of {version.dataset.name}"
        errand.job = lifecycle.submit("prepare", version.dataset.project, None, title)
        errand.options = {"keys": keys}
        errand.save(update_fields=["job", "options"])
    elif errand.job.is_done:  # what it made has since been erased or lost
        lifecycle.redo(Job.objects.filter(pk=errand.job.pk))
        errand.job.refresh_from_db()
    return errand.job


def _errand(version: Version, function: Callable[..., Any], keys: tuple[int, ...]) -> dict[str, Any]:
    name = f"{function.__module__}.{function.__name__} {sha256(str(keys).encode()).hexdigest()[:16]}"
    return {"dataset": version.dataset, "name": name, "number": version.number}
