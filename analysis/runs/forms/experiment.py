from functools import cached_property
from typing import Any

from django import forms

from analysis.engine.registry import ALPHA, DECAY
from analysis.engine.settings import SEED, K
from analysis.runs.experiments import MOST_RUNS, Plan
from analysis.runs.forms.fields import SeveralField, methods_with, typed
from analysis.runs.forms.launch import LaunchForm
from analysis.runs.models import OFFERED
from analysis.runs.windows import Window, by_calendar, by_count
from topicsite.errors import InputError
from topicsite.forms import NumberAsTyped

COUNT = "count"
CUTS = {
    "": "No: all posts at once",
    COUNT: "By count",
    "1h": "By hour",
    "6h": "By 6 hours",
    "1d": "By day",
    "1w": "By week",
    "1mo": "By month",
    "1y": "By year",
}
SWEPT = (ALPHA, DECAY)


class ExperimentForm(LaunchForm):
    asked_apart = (*LaunchForm.asked_apart, *(setting.name for setting in SWEPT))

    name = forms.CharField(max_length=120, required=False, help_text="Optional.")
    method = forms.MultipleChoiceField(
        label="Methods",
        choices=[(each.name, each.title) for each in OFFERED],
        initial=[each.name for each in OFFERED],
        widget=forms.CheckboxSelectMultiple,
        error_messages={"required": "Choose at least one method."},
    )
    k = SeveralField(K, label="Values of k", help_text="Numbers of topics, with spaces between them.")
    seeds = forms.IntegerField(
        min_value=1, max_value=100, initial=5, help_text="Runs of each method and k. A paper would use 20."
    )
    alpha = SeveralField(
        ALPHA, label="Values of α", initial=typed(ALPHA.default), required=False, help_text=ALPHA.help
    )
    decay = SeveralField(
        DECAY,
        label="Values of a, in seconds",
        initial=typed(DECAY.default),
        required=False,
        help_text=DECAY.help,
    )
    ablation = forms.BooleanField(
        label="Add an ablation",
        required=False,
        help_text="Also run with people, action, content and time switched off, one at a time.",
    )
    windows = forms.ChoiceField(
        label="Cut into time windows",
        choices=CUTS.items(),
        required=False,
        help_text="Topics are then derived in each window apart.",
    )
    window_size = forms.IntegerField(
        label="Posts per window", min_value=10, initial=1000, required=False, widget=NumberAsTyped
    )

    def __init__(self, *args: Any) -> None:
        super().__init__(*args)
        self.fields["seed"].label = "First seed"
        if not self.times.count():
            self.fields["method"].initial = [each.name for each in OFFERED if each.inputs != ("time",)]
        if isinstance(self.initial.get("method"), str):
            self.initial["method"] = self.initial["method"].split(",")
        asked = str(self.get_initial_for_field(self.fields["gold"], "gold"))
        gold = next((gold for number, gold in self.gold_sets.items() if str(number) == asked), None)
        k = min(len(gold.classes), 250) if gold else K.default
        self.fields["k"].initial = typed(sorted({max(2, k // 2), max(2, k), 2 * k}))

    @property
    def methods(self) -> list[str]:
        return self.cleaned_data.get("method", [])

    @cached_property
    def plan(self) -> Plan:
        data = self.cleaned_data
        return Plan(
            methods={method: self.settings_for(method) for method in self.methods},
            ks=data["k"],
            seeds=[SEED.clean(data["seed"] + step) for step in range(data["seeds"])],
            sweeps={setting.name: data[setting.name] for setting in SWEPT},
            ablation=data["ablation"],
            windows=self._windows(),
        )

    def clean(self) -> None:
        out_of_sight = [each.name for each in SWEPT if not set(methods_with(each.name)) & set(self.methods)]
        if self.cleaned_data.get("windows") != COUNT:
            out_of_sight.append("window_size")
        for name in out_of_sight:
            self.errors.pop(name, None)
            self.cleaned_data[name] = []
        super().clean()

    def check(self) -> None:
        plan = self.plan
        if plan.windows and (plan.has_ablation or plan.has_sweep):
            raise InputError(
                "Time windows take no sweep and no ablation. Make those an experiment of their own."
            )
        if plan.run_count > MOST_RUNS:
            raise InputError(
                f"That makes {plan.run_count:,} runs, and an experiment takes {MOST_RUNS:,} at most."
            )
        posts = max((window.posts for window in plan.windows), default=self.post_count)
        for method, _, settings in plan.variants():
            self.check_run(method, settings, posts)

    def _windows(self) -> list[Window]:
        cut = self.cleaned_data["windows"]
        if cut == COUNT:
            return by_count(self.times, self.cleaned_data["window_size"] or 1000)
        return by_calendar(self.times, cut) if cut else []
