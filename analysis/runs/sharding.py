"""Embedding cut into shards, each a part of the job that needs it. A finished shard is a cached table."""

import hashlib
import io
from collections.abc import Callable, Sequence
from dataclasses import asdict
from functools import partial

import numpy as np
import orjson
from django.db import IntegrityError, transaction
from numpy.typing import NDArray

from analysis.engine.encoders import catalogue
from analysis.engine.encoders.embedding import STAGE, Encoding
from analysis.runs import caching
from analysis.runs.models import Shard
from annotation.datasets.models import Dataset
from topicsite import batching, files
from topicsite.errors import InputError
from topicsite.jobs import lifecycle, parts
from topicsite.jobs.models import Job, State
from topicsite.jobs.work import Work
from topicsite.progress import Progress, silent

# About two seconds of one core with `sentence`.
SHARD_CHARACTERS = 60_000
FEWEST_SHARDS, MOST_SHARDS = 4, 500
PIECES_OF_THE_LAST = 3


def spread(
    work: Work,
    dataset: Dataset,
    encoding: Encoding,
    texts: Sequence[str],
    is_missing: NDArray[np.bool_],
    progress: Progress,
    meanwhile: Sequence[Callable[[], object]],
) -> bool:
    """Have the missing texts embedded into the dataset's cache, if they are enough to share."""
    if encoding.encoder == catalogue.STATIC:  # It makes vectors about as fast as hosts could pass them on.
        return False
    costs = np.fromiter(map(encoding.cost, texts), np.int64, len(texts))
    if costs[is_missing].sum() < FEWEST_SHARDS * SHARD_CHARACTERS:
        return False
    size, keys = max(SHARD_CHARACTERS, int(costs.sum()) // MOST_SHARDS), []
    # The last are small, so that no worker waits long for another to end.
    costs[costs.sum() - costs.cumsum() < size] *= PIECES_OF_THE_LAST
    # All the texts are cut, so that a second attempt, or a run with another seed, names the same shards.
    for rows in batching.by_size(range(len(texts)), costs.item, size):
        if wanted := [texts[row] for row in rows if is_missing[row]]:
            progress(STAGE, 0)
            name = hashlib.sha256(orjson.dumps([encoding.name, [texts[row] for row in rows]])).hexdigest()
            known = dataset.shards.filter(name=name).values_list("job", flat=True).first()
            keys.append(known or _queue(work, dataset, name, encoding, wanted))
            if len(keys) == 1:
                parts.call_for_help(work)
    parts.see_through(work, keys, partial(progress, STAGE), meanwhile)
    return True


def _queue(work: Work, dataset: Dataset, name: str, encoding: Encoding, texts: list[str]) -> int:
    content = io.BytesIO(orjson.dumps({"encoding": asdict(encoding), "texts": texts}))
    file = files.save(caching.folder_of(dataset), "shard.json", content)
    try:
        with files.deleted_on_failure(file), work.writing():
            job = lifecycle.submit_part("shard", work.job)
            return dataset.shards.create(job=job, name=name, file=file).job_id
    except IntegrityError:  # Another job has just queued it.
        return dataset.shards.filter(name=name).values_list("job", flat=True).first() or 0


def perform(work: Work) -> None:
    shard = Shard.objects.select_related("dataset").filter(job=work.job).first()
    try:
        given = orjson.loads(files.local_path(shard.file).read_bytes()) if shard else None
    except FileNotFoundError:
        given = None
    if shard is None or given is None:
        with work.finishing():  # The job that waits embeds whatever it then lacks.
            discard(work.job)
        return
    encoding = Encoding(**given["encoding"])
    if Encoding.of(encoding.encoder, encoding.abridged, encoding.download) != encoding:
        raise InputError(f"This host has another version of the model {encoding.encoder}.")
    table = encoding.table(given["texts"], work.threads, silent)
    file = caching.save(shard.dataset, table)
    with files.deleted_on_failure(file), work.finishing():
        caching.add_table(shard.dataset, encoding.name, file)
        discard(work.job)
    if not Job.objects.filter(kind="shard", state=State.QUEUED).exists():
        encoding.unload()


def discard(job: Job) -> None:
    for shard in Shard.objects.filter(job=job):
        shard.delete()
        transaction.on_commit(partial(files.delete, shard.file), robust=True)
