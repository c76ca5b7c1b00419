"""An experiment's finished runs, gathered over their seeds."""

from dataclasses import dataclass, field

from django.db.models import QuerySet

from analysis.engine.registry import METHODS
from analysis.runs.experiments import Plan
from analysis.runs.forms.fields import typed
from analysis.runs.models import Edit, Experiment, Run
from topicsite.exhibits.page import Basis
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
        notes = "; ".join(filter(None, (self.sweep, repair_note(self.runs))))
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


def repair_note(runs: list[Run]) -> str:
    """What to say beside a score that is no longer the method's alone."""
    if not (repaired := sum(run.is_regrouped or bool(run.inherited_repairs) for run in runs)):
        return ""
    return "repaired" if len(runs) == 1 else f"repaired in {repaired} of {len(runs)} runs"


def basis_of(runs: QuerySet[Run], is_as_fitted: bool) -> Basis:
    """For exhibits of many runs."""
    regrouping = runs.filter(edits__undone_at=None, edits__kind__in=Edit.REGROUPING)
    repaired = [str(key) for key in regrouping.order_by("pk").values_list("pk", flat=True).distinct()]
    if is_as_fitted or not repaired:
        return Basis("as fitted", "The topics are as fitted.", bool(repaired))
    which = f"Run {repaired[0]} is" if len(repaired) == 1 else f"Runs {', '.join(repaired)} are"
    return Basis("repaired", f"{which} shown as repaired, by people who may have seen the labels.")


def entries_of(experiment: Experiment) -> list[Entry]:
    """By method, in the form's order, then by k."""
    plan = Plan.of(experiment)
    entries: dict[tuple[object, ...], Entry] = {}
    for run in experiment.runs.done().with_edits().defer("loss", "libraries").order_by("pk"):
        run.is_shown_as_fitted = experiment.is_shown_as_fitted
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
