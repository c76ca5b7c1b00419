"""Splits a set of posts into stories, as a job."""

import numpy as np
import polars as pl
from django.db import transaction

from analysis.runs.corpora import unlabelled
from analysis.runs.memory import require_memory
from analysis.stories.editing import create_story, folder
from analysis.stories.models import Split
from annotation.datasets.keys import rows_with
from annotation.datasets.models import Dataset
from topicsite import files
from topicsite.errors import InputError
from topicsite.jobs.lifecycle import submit
from topicsite.jobs.work import Work
from topicsite.projects.models import User

FEWEST_POSTS = 10


@transaction.atomic
def start_split(
    dataset: Dataset, user: User, keys: pl.Series, origin: str, k: int | None, run_key: int | None = None
) -> Split:
    if len(keys) < (least := max(FEWEST_POSTS, k or 0)):
        raise InputError(f"That split needs at least {least} posts, and there are {len(keys)}.")
    # The title names no topic or label, because members who are still labelling see it.
    job = submit("split", dataset.project, user, f"Split {len(keys):,} posts into stories")
    file = files.save_frame(folder(dataset), pl.DataFrame({"key": keys}))
    return dataset.splits.create(job=job, origin=origin, run_key=run_key, k=k, file=file)


def perform(work: Work) -> None:
    from analysis.engine.summaries import split_stories

    split = Split.objects.select_related("dataset").get(job=work.job)
    version = split.dataset.current
    posts = version.frame[rows_with(version, files.load_frame(split.file)["key"])]
    require_memory(len(posts), posts["text"], {"k": split.k, "encoder": "static"})
    stories = split_stories(unlabelled(posts), split.k, progress=work.progress)
    places = np.full(len(posts), -1)
    for place, story in enumerate(stories):
        places[story.positions] = place
    parts = [
        {"size": len(story.positions), "terms": story.terms[:8], "lead": posts["key"][story.lead]}
        for story in stories
    ]
    file = files.save_frame(folder(split.dataset), posts.select("key", part=places))
    with files.deleted_on_failure(file), work.finishing():
        Split.objects.filter(pk=split.pk).update(file=file, parts=parts)
    files.delete(split.file)


@transaction.atomic
def keep(split: Split, descriptions: dict[int, str]) -> None:
    """Make a story of each of these parts, unless it has one."""
    split = Split.objects.select_for_update().get(pk=split.pk)
    existing = set(split.dataset.stories.values_list("pk", flat=True))
    for place, description in descriptions.items():
        part = split.parts[place]
        if part.get("story") not in existing:
            origin = f"{split.origin}, the part on {', '.join(part['terms'][:3]) or 'no terms'}"
            story = create_story(split.dataset, split.keys_of(place), origin, description, split.run_key)
            part["story"] = story.pk
    split.save(update_fields=["parts"])
