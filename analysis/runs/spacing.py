"""The job that stores a space."""

from collections.abc import Sequence
from typing import Any

from analysis.engine.encoders import catalogue
from analysis.engine.encoders.embedding import embed_subjects
from analysis.engine.reduction import reduce
from analysis.runs.corpora import StoredArrays
from analysis.runs.models import Run, Space
from analysis.runs.vectors import excluded_words, laid_out, texts_of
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
    """The posts as the run's encoder read them, which the dataset has kept, if that encoder is still here."""
    exclude = excluded_words(run)
    encoder = run.details.get("encoder") or catalogue.STATIC
    is_here = catalogue.is_on_disk(encoder) and catalogue.revision(encoder) == run.details.get(
        "encoder_revision"
    )
    if encoder == catalogue.STATIC or not is_here:
        return {"exclude": exclude}
    whole, cache = (run.source or run).details.get("read_whole", False), StoredArrays(run.dataset)
    senses = embed_subjects(
        texts, encoder, exclude=exclude, whole=whole, cache=cache, threads=threads, progress=progress
    )
    # The word vectors are English, and would part the languages that another encoder brings together.
    is_english = catalogue.hub_name(encoder) == catalogue.hub_name(catalogue.SENTENCE)
    return {"exclude": exclude, "senses": senses, "word_share": 0.25 if is_english else 0.0}
