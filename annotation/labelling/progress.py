"""How far coders have come. Nothing here tells what they answered."""

from collections import Counter
from dataclasses import dataclass

from django.db.models import Avg, Count, QuerySet

from annotation.labelling.models import Codebook, Round, Seat, Slot, Status
from topicsite.projects.models import Project, User


@dataclass
class Standing:
    seat: Seat
    labelled: int
    skipped: int
    # Labelled, but offered again for a question that has been added since.
    incomplete: int

    @property
    def assigned(self) -> int:
        return self.seat.slot_count

    @property
    def remaining(self) -> int:
        return self.assigned - self.done

    @property
    def done(self) -> int:
        return self.labelled + self.skipped - self.incomplete

    @property
    def seconds_a_post(self) -> float | None:
        return self.seat.slots.filter(status=Status.LABELLED).aggregate(mean=Avg("seconds"))["mean"]


def standings(seats: QuerySet[Seat]) -> list[Standing]:
    found = list(seats.select_related("coder", "round").order_by("pk"))
    done = (Status.LABELLED, Status.SKIPPED)
    rows = (
        Slot.objects.filter(seat__in=found, status__in=done)
        .values_list("seat", "status")
        .annotate(Count("pk"))
    )
    counts = Counter({(seat, status): count for seat, status, count in rows})
    incomplete = _incomplete([seat for seat in found if not (seat.left_at or seat.round.closed_at)])
    return [
        Standing(seat, counts[seat.pk, Status.LABELLED], counts[seat.pk, Status.SKIPPED], incomplete[seat.pk])
        for seat in found
    ]


def _incomplete(seats: list[Seat]) -> Counter[int]:
    codebooks = {seat.round.codebook_id for seat in seats}
    revised = Codebook.objects.filter(pk__in=codebooks, versions__number=2)
    counts: Counter[int] = Counter()
    for codebook in revised:
        slots = Slot.objects.filter(
            seat__in=[seat for seat in seats if seat.round.codebook_id == codebook.pk]
        )
        counts.update(dict(slots.incomplete(codebook.latest).values_list("seat").annotate(Count("pk"))))
    return counts


def own_work(user: User, project: Project) -> list[Standing]:
    """The user's places in rounds that still take labels."""
    rounds = Round.objects.ready().filter(dataset__in=project.datasets.ready(), closed_at=None)
    return standings(Seat.objects.filter(coder__user=user, left_at=None, round__in=rounds))
