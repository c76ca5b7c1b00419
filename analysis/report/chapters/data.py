from datetime import datetime
from typing import Any

from analysis.report.contents import Contents
from analysis.report.detaching import detached
from annotation.datasets.charts import posts_over_time, top_lists
from topicsite.jobs.models import State

# The other lists name people.
IMPERSONAL = ("hashtags", "languages")


def posts(contents: Contents) -> dict[str, Any]:
    version = contents.dataset.current
    timeline = version.profile["timeline"]
    return {
        "version": version,
        "profile": version.profile,
        "span": timeline and [datetime.fromisoformat(timeline[end]) for end in ("first", "last")],
        "imports": contents.dataset.uploads.filter(job__state=State.DONE).order_by("pk"),
        "exhibits": detached(posts_over_time(version)),
        "lists": detached(*(each for each in top_lists(version) if each.slug in IMPERSONAL)),
    }
