"""How far coders have come. Nothing here tells what they answered."""

from django.db.models import Count, Q, QuerySet

from annotation.labelling.models import Round, Seat, Status
from topicsite.projects.models import Project, User


def with_progress(seats: QuerySet[Seat]) -> QuerySet[Seat]:
    def having(status: Status) -> Count:
        return Count("slots", filter=Q(slots__status=status))

    return seats.annotate(
        assigned=Count("slots"),
        remaining=having(Status.OPEN),
        labelled=having(Status.LABELLED),
        skipped=having(Status.SKIPPED),
    ).order_by("pk")


def open_seats(user: User, project: Project) -> QuerySet[Seat]:
    """The user's places in rounds that still take labels."""
    rounds = Round.objects.ready().filter(dataset__in=project.datasets.ready(), closed_at=None)
    seats = Seat.objects.filter(rater__user=user, left_at=None, round__in=rounds)
    return with_progress(seats).select_related("round")
