"""Which of an experiment's entries compete, and on which posts."""

from functools import cached_property

from analysis.dashboards.entries import Entry, entries_of
from analysis.dashboards.sample import Sample, sample_of
from analysis.engine.metrics import MEASURES
from analysis.runs.experiments import Plan
from analysis.runs.models import Experiment
from annotation.gold.models import GoldSet


class Comparison:
    """An experiment under one gold set and measure, at one k; a `k` of None is each method's best.

    Whatever is chosen by its score, a swept value or k, is chosen on one half of the gold posts, and then
    every method is reported on the other.
    """

    def __init__(self, experiment: Experiment, gold: GoldSet, k: int | None, measure: str = "nmi") -> None:
        if experiment.unmasked(gold):
            raise ValueError(f"{experiment} saw the hashtags that {gold} was made from.")
        if k is None and measure == "purity":
            raise ValueError("Purity ranks only runs of equal k.")
        self.experiment, self.gold, self.k, self.measure = experiment, gold, k, measure
        self.plan = Plan.of(experiment)
        self.entries = entries_of(experiment)
        self.is_split = self.plan.has_sweep or k is None

    @property
    def measure_title(self) -> str:
        return MEASURES[self.measure]

    @property
    def at_k(self) -> str:
        return f"k = {self.k}" if self.k else "each method's best k"

    @cached_property
    def sample(self) -> Sample:
        return sample_of(self.experiment, self.gold, "reporting" if self.is_split else "all")

    @cached_property
    def choosing(self) -> Sample:
        return sample_of(self.experiment, self.gold, "choosing")

    @property
    def can_score(self) -> bool:
        """The first run to finish has stored the posts' groups, which take too long to find in a page."""
        return bool(self.entries) and len(self.sample) > 0 and not (self.is_split and len(self.choosing) == 0)

    def winners(self, k: int | None, ablated: str = "") -> list[Entry]:
        """One entry for each method."""
        rivals: dict[str, list[Entry]] = {}
        for entry in self.entries:
            if entry.ablated == ablated and k in (None, entry.k):
                rivals.setdefault(entry.method, []).append(entry)
        return [
            each[0] if len(each) == 1 else max(each, key=lambda e: self.choosing.mean(e.runs, self.measure))
            for each in rivals.values()
        ]

    @cached_property
    def competing(self) -> list[Entry]:
        """The winners at the chosen k, best first."""
        return sorted(self.winners(self.k), key=lambda entry: -self.sample.mean(entry.runs, self.measure))
