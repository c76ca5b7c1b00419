"""Keeps other people's labels and models' topics from whoever still has posts to label.

It goes by assignment, not by role, and covers a whole dataset: a count or a search result can give a
label away as surely as the label itself.
"""

from functools import lru_cache

from django.db.models import Exists, OuterRef, QuerySet
from django.utils import timezone

from annotation.datasets.models import Dataset, Post
from annotation.labelling.models import Round, Seat, Slot, Status
from topicsite.projects.models import Project, User


def reveal_or_blinding_round(user: User, dataset: Dataset) -> Round | None:
    """The round that keeps the user from this dataset's labels.

    With none, the caller goes on to show labels, so the answers that the user has given become final.
    """
    seats = [seat for seat in _unseen_seats(user, dataset.project_id) if _covers(seat.round, dataset)]
    if blinding := next(filter(_blinds, seats), None):
        return blinding.round
    if seats:
        revealed = Seat.objects.filter(pk__in=[seat.pk for seat in seats])
        revealed.update(unblinded_at=timezone.now(), has_blind_work=False)
    return None


def labels_in_project(user: User, project: Project) -> bool:
    """Whether the user has posts left in any blind round of the project."""
    return any(map(_blinds, _unseen_seats(user, project.pk)))


def _unseen_seats(user: User, project_id: int) -> QuerySet[Seat]:
    return (
        Seat.objects.filter(
            rater__user=user,
            rater__project=project_id,
            has_blind_work=True,
            round__is_drawn=True,
            round__blinding_lifted_at=None,
        )
        .annotate(has_posts_left=Exists(Slot.objects.filter(seat=OuterRef("pk"), status=Status.OPEN)))
        .select_related("round__dataset")
    )


def _blinds(seat: Seat) -> bool:
    is_going_on = not (seat.round.closed_at or seat.round.deleted_at or seat.round.dataset.deleted_at)
    return is_going_on and seat.has_posts_left  # type: ignore[attr-defined]


def _covers(round_: Round, dataset: Dataset) -> bool:
    """The same posts may have been uploaded twice, once with their labels."""
    return round_.dataset_id == dataset.pk or _has_twin(round_, dataset, dataset.current.posts_file)


@lru_cache(maxsize=1024)
def _has_twin(round_: Round, dataset: Dataset, _file: str) -> bool:
    twin = Post.objects.filter(
        dataset=dataset, source_id=OuterRef("post__source_id"), text=OuterRef("post__text")
    )
    return round_.items.filter(Exists(twin)).exists()
