from dataclasses import replace
from functools import cached_property
from typing import Any

from django import forms

from analysis.engine.settings import K
from analysis.runs.forms.encoders import ENCODERS
from analysis.runs.forms.fields import SettingField, shared_settings, typed
from analysis.runs.forms.guides import GuideForm, initial_guides
from analysis.runs.forms.launch import LaunchForm
from analysis.runs.models import OFFERED, Run
from topicsite.errors import InputError

_WHEN_EMPTY = [f"{each.title} chooses for itself" for each in OFFERED if each.defaults["k"] is None]


class RunForm(LaunchForm):
    method = forms.ChoiceField(
        choices=[(each.name, each.title) for each in OFFERED],
        initial=OFFERED[0].name,
        widget=forms.RadioSelect,
    )
    k = SettingField(
        replace(K, optional=True, default=None),
        help_text=f"Left empty, {' and the others take '.join([*_WHEN_EMPTY, str(K.default)])}.",
    )

    @cached_property
    def guiding(self) -> GuideForm:
        return GuideForm(self.version.dataset.project, self.data if self.is_bound else None, self.initial)

    @property
    def methods(self) -> list[str]:
        return [self.cleaned_data["method"]] if "method" in self.cleaned_data else []

    @property
    def settings(self) -> dict[str, Any]:
        settings = self.settings_for(self.cleaned_data["method"])
        settings["k"] = self.cleaned_data["k"] or settings["k"]
        if "guides" not in settings:
            return settings
        if not self.guiding.is_valid():
            raise InputError("The topics that you expect have a fault, shown below.")
        return self.guiding.settings(settings)

    def check(self) -> None:
        self.check_run(self.cleaned_data["method"], self.settings, self.post_count)


def initial_from(run: Run) -> dict[str, Any]:
    """The form's values that would launch the same run again."""
    values = {
        name: typed(run.settings[each.setting.name])
        for name, each in shared_settings(but=("guides",)).items()
        if run.method in each.methods and each.setting.name in run.settings.keys() - {"download"}
    }
    if "encoder" in run.settings and run.settings["encoder"] not in ENCODERS:
        values["other_encoder"] = values.pop("encoder")
    return {
        **values,
        **run.filter,
        "method": run.method,
        "k": typed(run.settings["k"]),
        **initial_guides(run.settings),
        "mask": " ".join(f"#{tag}" for tag in run.mask),
        "gold": run.gold.number if run.gold and not run.gold.deleted_at else "",
    }
