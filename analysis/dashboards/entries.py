"""An experiment's finished runs, gathered over their seeds."""

from dataclasses import dataclass, field

from analysis.engine.registry import METHODS
from analysis.runs.experiments import Plan
from analysis.runs.forms.fields import typed
from analysis.runs.models import Experiment, Run
from topicsite.exhibits.palette import colour
from topicsite.exhibits.table import Cell

SYMBOLS = {"alpha": "α", "decay": "a"}
MARKERS = ("circle", "square", "diamond", "triangle-up", "triangle-down", "cross", "x", "star")


@dataclass
class Entry:
    """Runs that differ in nothing but the seed, lowest seed first."""

    method: str
    k: int
    ablated: str
    window: int | None
    swept: tuple[tuple[str, float], ...]
    runs: list[Run] = field(default_factory=list)

    @property
    def title(self) -> str:
        return METHODS[self.method].title

    @property
    def sweep(self) -> str:
        return ", ".join(f"{SYMBOLS[name]} = {typed(value)}" for name, value in self.swept)

    @property
    def name(self) -> str:
        notes = "; ".join(filter(None, (self.sweep, merge_note(self.runs))))
        return f"{self.title} ({notes})" if notes else self.title

    @property
    def place(self) -> int:
        return list(METHODS).index(self.method)

    @property
    def colour(self) -> str:
        return colour(self.place)

    @property
    def marker(self) -> dict[str, str | int]:
        return {"color": self.colour, "symbol": MARKERS[self.place % len(MARKERS)], "size": 8}

    @property
    def url(self) -> str:
        """Its first seed's run, which nobody picked for its score."""
        return self.runs[0].get_absolute_url()

    @property
    def cell(self) -> Cell:
        return Cell(self.name, self.url, colour=self.colour)


def merge_note(runs: list[Run]) -> str:
    """What to say beside a score that is no longer the method's alone."""
    if not (merged := sum(bool(run.merged_topics) for run in runs)):
        return ""
    return "topics merged" if len(runs) == 1 else f"topics merged in {merged} of {len(runs)} runs"


def entries_of(experiment: Experiment) -> list[Entry]:
    """By method, in the form's order, then by k."""
    plan = Plan.of(experiment)
    entries: dict[tuple[object, ...], Entry] = {}
    for run in experiment.runs.done().with_merges().defer("loss", "libraries").order_by("pk"):
        swept = tuple((name, run.settings[name]) for name in plan.swept(run.method))
        key = (run.method, run.settings["k"], run.ablated, run.window, swept)
        entries.setdefault(key, Entry(*key)).runs.append(run)
    methods = list(plan.methods)
    return sorted(
        entries.values(), key=lambda entry: (methods.index(entry.method), entry.k, entry.window or 0)
    )


def by_method(entries: list[Entry]) -> list[list[Entry]]:
    groups: dict[str, list[Entry]] = {}
    for entry in entries:
        groups.setdefault(entry.method, []).append(entry)
    return list(groups.values())
