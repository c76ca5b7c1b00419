"""What people bring, label and judge. The names here need no Django, and load on first use."""

from typing import TYPE_CHECKING

from annotation.lazy import lazy_names

if TYPE_CHECKING:
    from annotation.estimating import draw_sample, shares
    from annotation.formats.reading import read_posts
    from annotation.formats.trec import read_qrels, read_run
    from annotation.formats.votes import read_votes
    from annotation.notebook import aggregate, agreement, read_frame
    from annotation.stats.ranking import score_run
    from topicsite.errors import InputError

__all__ = [
    "InputError",
    "aggregate",
    "agreement",
    "draw_sample",
    "read_frame",
    "read_posts",
    "read_qrels",
    "read_run",
    "read_votes",
    "score_run",
    "shares",
]
__getattr__ = lazy_names(
    __name__,
    {
        ".estimating": ["draw_sample", "shares"],
        ".formats.reading": ["read_posts"],
        ".formats.trec": ["read_qrels", "read_run"],
        ".formats.votes": ["read_votes"],
        ".notebook": ["aggregate", "agreement", "read_frame"],
        ".stats.ranking": ["score_run"],
        "topicsite.errors": ["InputError"],
    },
)


def __dir__() -> list[str]:
    return __all__
