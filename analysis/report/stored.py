from typing import Any

from django.db.models import QuerySet

from analysis.report.freshness import name_of
from analysis.report.models import Report
from topicsite.stored.registry import Stored, fields, project_of
from topicsite.stored.shapes import REMADE


def _reports_with(thing: Any) -> QuerySet[Report]:
    written = Report.objects.filter(dataset__project=project_of(thing)).exclude(file="")
    name = name_of(type(thing), thing.pk)
    return written.filter(pk__in=[key for key, work in written.values_list("pk", "work") if name in work])


# fmt: off
STORED = [
    Stored(
        Report, fields(code="digest", left_out="choices work", file=REMADE),
        folder="reports", is_expendable=True, copies_of=_reports_with,
        after_erasure=lambda reports, _: reports.update(file=""),
    ),
]
