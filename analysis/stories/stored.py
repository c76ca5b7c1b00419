import polars as pl

from analysis.stories.models import Split, Story
from topicsite import files
from topicsite.forgetting import Forgetting
from topicsite.stored.registry import Bin, Stored, Table, counted, fields, total
from topicsite.stored.released import origin_with_run_key
from topicsite.stored.shapes import KEY, KEY_COLUMN, NOTE, PLAIN, WORDS, Frame, RowKey


def _forget_story(story: Story, erasure: Forgetting) -> None:
    if (left := erasure.left(story, files.load_frame(story.file))) is None:
        return
    if count := left["is_in"].sum():
        erasure.update(story, file=left, post_count=count)
    else:
        erasure.delete(story)


def _forget_split(split: Split, erasure: Forgetting) -> None:
    """It is only a proposal; the stories that were kept from it stay."""
    if erasure.is_erased(files.load_frame(split.file)["key"]).any():
        erasure.delete(split)


# fmt: off
STORED = [
    Stored(
        Story,
        fields(
            description=NOTE, origin=WORDS, run_key=RowKey("runs.Run"),
            file=Frame(key=KEY_COLUMN, is_in=(PLAIN, pl.Boolean)),
        ),
        Table("stories", "Stories; `file` has their posts.", from_format_1=origin_with_run_key),
        Bin(
            "story", "story", "stories/<int:story_id>/", plural="stories",
            contents=lambda rows: counted(description=len(rows), chosen_post=total(rows, "post_count")),
            stays="Its posts stay in the dataset, and studies keep their own copy.", title_shows_labels=True,
        ),
        forget=_forget_story,
    ),
    Stored(
        Split,
        fields(
            origin=WORDS, run_key=RowKey("runs.Run"),
            file=Frame("part", key=KEY_COLUMN, part=(PLAIN, pl.Int64)),
            parts=[{"size": PLAIN, "terms": WORDS, "lead": KEY, "story": RowKey("stories.Story")}],
        ),
        Table("splits", "Proposed stories.", job="split", from_format_1=origin_with_run_key),
        forget=_forget_split,
    ),
]
