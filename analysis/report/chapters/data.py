from collections import Counter
from datetime import datetime
from typing import Any

from analysis.report.contents import Contents
from analysis.report.without_links import without_links
from annotation.datasets.charts import posts_over_time, profile_without, top_lists
from annotation.datasets.exclusions import Excluded
from annotation.datasets.left_out import left_out_table
from topicsite.jobs.models import State

# The other lists name people.
IMPERSONAL = ("hashtags", "languages")


def posts(contents: Contents) -> dict[str, Any]:
    version = contents.dataset.current
    excluded = Excluded.today(version)
    timeline = version.profile["timeline"]
    return {
        "version": version,
        "profile": version.profile,
        "excluded": excluded.count,
        "kept": profile_without(excluded) | {"posts": version.post_count - excluded.count},
        "span": timeline and [datetime.fromisoformat(timeline[end]) for end in ("first", "last")],
        "imports": contents.dataset.uploads.filter(job__kind="import", job__state=State.DONE).order_by("pk"),
        "erased": _erased(contents),
        "left_out": without_links(left_out_table(excluded, is_public=True)),
        "exhibits": without_links(posts_over_time(excluded)),
        "lists": without_links(*(each for each in top_lists(excluded) if each.slug in IMPERSONAL)),
    }


def _erased(contents: Contents) -> list[tuple[str, int]]:
    """The results in the report that have lost posts to an erasure, and how many."""
    shown = {
        *contents.rounds, *contents.gold_sets, *contents.experiments, *contents.runs,
        *contents.classifiers, *contents.model_labels, *contents.stories, *contents.studies,
    }  # fmt: skip
    lost: Counter[str] = Counter()
    for mark in contents.dataset.marks.filter(posts__gt=0):
        if mark.result in shown:
            lost[str(mark.result)] += mark.posts
    return list(lost.items())
