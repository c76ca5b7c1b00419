from django.db.models import QuerySet

from analysis.findings.kinds import KINDS
from analysis.findings.models import Pin
from analysis.findings.question import REST
from annotation.datasets.selection import Selection
from annotation.datasets.stored import SEARCH
from annotation.datasets.tombstones import CUT
from topicsite.forgetting import Forgetting
from topicsite.stored.registry import Stored, Table, fields, require
from topicsite.stored.shapes import CODE, FULL_ONLY, PROSE


def _check(pin: Pin) -> None:
    require(pin.kind in KINDS, f"this Topicsite has no finding of the kind {pin.kind!r}")
    sources = [each for each in (pin.run, pin.model_labels, pin.gold) if each]
    require([each.dataset_id for each in sources] == [pin.dataset_id], "a pin must be about one result")
    require(pin.source.is_ready, "a pin is about a run that has not finished")


def _cut_vanished(pins: QuerySet[Pin], erasure: Forgetting) -> None:
    """A group or a search that only erased posts had is a trace of them."""
    for pin in pins.filter(dataset__in=erasure.datasets):
        for stored, name in ((pin.options, "first"), (pin.options, "second"), (pin.filter, "q")):
            if (search := stored.get(name)) not in (None, REST) and (
                erasure.scrubbed(search) != search
                or not Selection(pin.source.row.version, {"q": search}).matches.any()
            ):
                stored[name] = CUT
        pin.save(update_fields=["options", "filter"])


# A group's name is a value of its column, which a bundle may leave out.
_OPTIONS = dict.fromkeys(("by", "fixed", "value", "event"), PROSE) | dict.fromkeys(
    ("first", "second"), FULL_ONLY
)

# fmt: off
STORED = [
    Stored(
        Pin, fields(code="kind digest", filter=SEARCH, options={**_OPTIONS, ...: CODE}),
        Table("pinned_findings", "The questions behind the findings in the report.", first_format=2,
              after_import=_check),
        after_erasure=_cut_vanished,
    ),
]
