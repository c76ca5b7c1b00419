"""The job that stores a space."""

from collections.abc import Sequence
from typing import Any

from analysis.engine.reduction import as_read_by, reduce
from analysis.runs.corpora import StoredArrays
from analysis.runs.models import Run, Space
from analysis.runs.vectors import laid_out, texts_of
from topicsite import deleting, files
from topicsite.jobs.work import Work
from topicsite.progress import Progress, part


def perform(work: Work) -> None:
    space = Space.objects.select_related("dataset", "version", "run").get(job=work.job)
    keys, texts = texts_of(space.run or space.version)
    reading = _reading(space.run, texts, work.threads, part(work.progress, 0, 0.2)) if space.run else {}
    reduction = reduce(texts, **reading, progress=part(work.progress, 0.2, 0.5))
    arrays = {"key": keys, **vars(reduction)}
    if space.run:
        progress = part(work.progress, 0.5, 1)
        arrays["points"] = laid_out(space.run, reduction.codes, threads=work.threads, progress=progress)
    space.file = files.save_arrays(space.folder, arrays)
    with files.deleted_on_failure(space.file), work.finishing():
        space.save(update_fields=["file"])
        if not space.run:
            for earlier in space.dataset.spaces.filter(run=None, version__number__lt=space.version.number):
                deleting.delete(earlier)


def _reading(run: Run, texts: Sequence[str], threads: int, progress: Progress) -> dict[str, Any]:
    """The dataset has kept the vectors that the run's encoder gave."""
    details = run.details | {"read_whole": (run.source or run).details.get("read_whole", False)}
    return as_read_by(details, texts, cache=StoredArrays(run.dataset), threads=threads, progress=progress)
