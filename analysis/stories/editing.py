"""Making and changing stories."""

from functools import partial

import polars as pl
from django.db import transaction

from analysis.stories.models import Story
from annotation.datasets.models import Dataset
from topicsite import files
from topicsite.errors import InputError


def folder(dataset: Dataset) -> str:
    return f"{dataset.folder}/stories"


def create_story(
    dataset: Dataset, keys: pl.Series, origin: str, description: str = "", run_key: int | None = None
) -> Story:
    if keys.is_empty():
        raise InputError("A story needs at least one post.")
    file = files.save_frame(folder(dataset), pl.DataFrame({"key": keys}).with_columns(is_in=True))
    return dataset.stories.create(
        description=description, origin=origin, run_key=run_key, post_count=len(keys), file=file
    )


@transaction.atomic
def set_posts(story: Story, keys: pl.Series, is_in: bool) -> int:
    """Put posts into a story or take them out, and say how many moved. It remembers those taken out."""
    story = Story.objects.select_for_update().get(pk=story.pk)
    moved = keys.filter(keys.is_in(story.keys.implode()) != is_in)
    posts = pl.concat(
        [
            files.load_frame(story.file).filter(~pl.col("key").is_in(moved.implode())),
            pl.DataFrame({"key": moved}).with_columns(is_in=pl.repeat(is_in, pl.len())),
        ]
    )
    count = int(posts["is_in"].sum())
    if not count:
        raise InputError("That would leave the story with no post. Delete the story instead.")
    file = files.save_frame(folder(story.dataset), posts)
    Story.objects.filter(pk=story.pk).update(file=file, post_count=count)
    transaction.on_commit(partial(files.delete, story.file))
    return len(moved)
