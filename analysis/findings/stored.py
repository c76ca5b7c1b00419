from analysis.findings.kinds import KINDS
from analysis.findings.models import Pin
from annotation.datasets.stored import FILTER
from topicsite.stored.registry import Stored, Table, fields, require
from topicsite.stored.shapes import CODE, PROSE


def _check(pin: Pin) -> None:
    require(pin.kind in KINDS, f"this Topicsite has no finding of the kind {pin.kind!r}")
    sources = [each for each in (pin.run, pin.model_labels, pin.gold) if each]
    require([each.dataset_id for each in sources] == [pin.dataset_id], "a pin must be about one result")
    require(pin.source.is_ready, "a pin is about a run that has not finished")


_WRITTEN = dict.fromkeys(("by", "first", "second", "fixed", "value", "event"), PROSE)

# fmt: off
STORED = [
    Stored(
        Pin, fields(code="kind digest", filter=FILTER, options={**_WRITTEN, ...: CODE}),
        Table("pinned_findings", "The questions behind the findings in the report.", first_format=2,
              after_import=_check),
    ),
]
