"""Many runs at once: methods by values of k by seeds, with sweeps, an ablation or time windows."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass, field
from itertools import product
from typing import Any

from django.db import transaction

from analysis.engine.registry import METHODS
from analysis.runs.launching import launch_run
from analysis.runs.models import OFFERED, Experiment, mask_for
from analysis.runs.windows import Window
from annotation.datasets.models import Version
from annotation.gold.models import GoldSet
from topicsite.projects.models import User

MOST_RUNS = 3000


@dataclass
class Plan:
    # Each method's settings, before k, the seed and the swept values are put in.
    methods: dict[str, dict[str, Any]]
    ks: list[int]
    seeds: list[int]
    sweeps: dict[str, list[float]] = field(default_factory=dict)
    ablation: bool = False
    windows: list[Window] = field(default_factory=list)

    @classmethod
    def of(cls, experiment: Experiment) -> "Plan":
        windows = [Window(**each) for each in experiment.plan["windows"]]
        plan = cls(**experiment.plan | {"windows": windows})
        # PostgreSQL reorders the keys of stored JSON.
        plan.methods = {each.name: plan.methods[each.name] for each in OFFERED if each.name in plan.methods}
        plan.sweeps = dict(sorted(plan.sweeps.items()))
        return plan

    def swept(self, method: str) -> list[str]:
        """The method's settings that take more than one value."""
        return [
            name for name, values in self.sweeps.items() if len(values) > 1 and name in self.methods[method]
        ]

    @property
    def has_sweep(self) -> bool:
        return any(map(self.swept, self.methods))

    @property
    def has_ablation(self) -> bool:
        return any(ablated for _, ablated, _ in self.variants())

    @property
    def titles(self) -> list[str]:
        return [METHODS[name].title for name in self.methods]

    def usual_k(self, gold: GoldSet | None) -> int:
        """The k that pages open with: the nearest to the number of labels, or the middle one."""
        return min(self.ks, key=lambda k: abs(k - len(gold.classes))) if gold else self.ks[len(self.ks) // 2]

    def variants(self) -> Iterator[tuple[str, str, dict[str, Any]]]:
        """The method, the switch that is turned off, and the settings but for the seed."""
        for k, (method, base) in product(self.ks, self.methods.items()):
            names = [name for name, values in self.sweeps.items() if values and name in base]
            switches = [name for name, is_on in base.items() if name.startswith("use_") and is_on]
            for ablated in ["", *switches] if self.ablation else [""]:
                for values in product(*(self.sweeps[name] for name in names)):
                    changes = dict(zip(names, values, strict=True)) | ({ablated: False} if ablated else {})
                    yield method, ablated, base | changes | {"k": k}

    @property
    def run_count(self) -> int:
        return sum(1 for _ in self.variants()) * len(self.seeds) * len(self.fitted_windows)

    @property
    def fitted_windows(self) -> list[int | None]:
        """The places of the windows with enough posts for every k, or just None for the whole stream."""
        if not self.windows:
            return [None]
        return [place for place, window in enumerate(self.windows) if window.posts >= max(self.ks)]


@transaction.atomic
def launch_experiment(version: Version, user: User | None, plan: Plan, **fields: Any) -> Experiment:
    """Queue the runs by window, to share preprocessing, and then by seed, so that pages fill evenly."""
    fields["mask"] = mask_for(fields.get("mask", ()), fields.get("gold"))
    experiment = version.dataset.experiments.create(
        version=version, plan=asdict(plan), created_by=user, **fields
    )
    for place, seed, (method, ablated, settings) in product(plan.fitted_windows, plan.seeds, plan.variants()):
        launch_run(
            version,
            user,
            method,
            settings | {"seed": seed},
            filter=experiment.filter | ({} if place is None else plan.windows[place].filter),
            mask=experiment.mask,
            gold=experiment.gold,
            experiment=experiment,
            ablated=ablated,
            window=place,
        )
    return experiment
