from django.db import models

from analysis.findings.sources import Source
from analysis.runs.models import Run
from analysis.supervised.models import ModelLabels
from annotation.datasets.models import Dataset
from annotation.gold.models import GoldSet
from topicsite.bin import OutsideTheBin


class Pin(models.Model):
    """A finding that is pinned to the report. It stores the question, and is answered anew each time."""

    dataset = models.ForeignKey(Dataset, models.CASCADE, related_name="pins")
    # It has one of these three.
    run = models.ForeignKey(Run, models.CASCADE, null=True, related_name="+")
    model_labels = models.ForeignKey(ModelLabels, models.CASCADE, null=True, related_name="+")
    gold = models.ForeignKey(GoldSet, models.CASCADE, null=True, related_name="+")
    is_of_themes = models.BooleanField(default=False)
    kind = models.CharField(max_length=20)
    filter = models.JSONField(default=dict)
    # Its `Question.options`, with every default filled in, and `topics` for a run as fitted.
    options = models.JSONField(default=dict)
    # Of its figures when it was pinned, to tell that they have moved since.
    digest = models.CharField(max_length=16)
    place = models.PositiveIntegerField()
    pinned_at = models.DateTimeField(auto_now_add=True)

    hidden_by = [
        "run__deleted_at",
        "run__experiment__deleted_at",
        "model_labels__deleted_at",
        "gold__deleted_at",
    ]
    shown = OutsideTheBin["Pin"]()
    objects = models.Manager["Pin"]()

    class Meta:
        ordering = ["place", "pk"]

    @property
    def source(self) -> Source:
        row = self.run or self.model_labels or self.gold
        assert row
        return Source(row, self.is_of_themes, bool(self.options.get("topics")))
