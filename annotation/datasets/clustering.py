"""Which of a version's posts are not independent of each other."""

import numpy as np
from numpy.typing import NDArray

from annotation.datasets.caching import cached_by_files
from annotation.datasets.models import Version
from annotation.datasets.preparing import Numbers, is_much, stored_by_a_job
from annotation.stats import clusters


@stored_by_a_job
def thread_groups(version: Version) -> Numbers:
    """A number for each post. A thread, its retweets and their copies have the same."""
    return clusters.thread_numbers(version.frame)


@stored_by_a_job
def threads_of_the_nameless(version: Version) -> Numbers:
    """The same among the posts with no author, and only for those."""
    return clusters.threads_among(version.frame, clusters.author_numbers(version.frame) < 0)


@cached_by_files(4)
def clusters_of(version: Version, by_author: bool) -> tuple[NDArray[np.int32], str]:
    def threads_of(is_wanted: clusters.Mask) -> Numbers:
        if is_wanted.all():
            return thread_groups(version)
        if is_much(version.frame["text"].filter(is_wanted)):
            return threads_of_the_nameless(version)
        return clusters.threads_among(version.frame, is_wanted)

    return clusters.clusters_of(version.frame, by_author, threads_of)
