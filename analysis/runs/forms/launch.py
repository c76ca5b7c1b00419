"""What the forms for a run and for an experiment share."""

import re
from collections.abc import Mapping
from functools import cached_property
from typing import Any, ClassVar

import polars as pl
from django import forms
from django.conf import settings as site

from analysis.engine.registry import METHODS
from analysis.runs.corpora import keywords_of
from analysis.runs.forms.encoders import EncoderForm
from analysis.runs.forms.fields import NO, YES, SettingField, methods_with, shared_settings
from analysis.runs.memory import require_memory
from analysis.runs.models import OFFERED
from annotation.datasets.models import Version
from annotation.datasets.selection import Selection
from annotation.gold.models import GoldSet
from annotation.text.entities import hashtag_keys
from topicsite.errors import InputError
from topicsite.projects.models import User

QUESTIONS = {"about_time": "time", "about_people": "people"}


def _question(label: str, help_text: str) -> forms.ChoiceField:
    choices = [(NO, "No"), (YES, "Yes")]
    return forms.ChoiceField(
        label=label,
        help_text=help_text,
        choices=choices,
        initial=NO,
        required=False,
        widget=forms.RadioSelect,
    )


class LaunchForm(forms.Form):
    """Its page also holds `selection`, the choice of posts, and `encoding`, the choice of an encoder."""

    asked_apart: ClassVar[tuple[str, ...]] = ("k", "guides", "encoder", "download")
    """Settings that get no field among the folded ones."""

    about_time = _question(
        "Is your study about change over time?",
        "Yes switches time off as evidence. Topics that were made from time would seem to come and go.",
    )
    about_people = _question(
        "Is your study about who says what?",
        "Yes switches people off as evidence. Topics that were made from people would seem to divide them.",
    )
    gold = forms.TypedChoiceField(
        label="Score against",
        coerce=int,
        required=False,
        help_text="No method sees the labels. Hashtags that a gold set was made from are masked.",
    )
    mask = forms.CharField(
        label="Hashtags to mask",
        required=False,
        max_length=20_000,
        help_text="They are cut from the text before any method or encoder reads it.",
    )

    def __init__(
        self, version: Version, user: User, data: Mapping[str, Any] | None, initial: Mapping[str, Any]
    ) -> None:
        super().__init__(data, initial=dict(initial))
        self.version = version
        self.selection = Selection(version, initial if data is None else data)
        self.post_count = self.selection.count
        self.encoding = EncoderForm(version, self.post_count, user.is_superuser, data, initial=dict(initial))
        self.gold_sets = {gold.number: gold for gold in version.dataset.gold_sets.all()}
        self.fields["gold"].choices = [  # type: ignore[attr-defined]
            ("", "No gold set"),
            *((number, _offered(gold)) for number, gold in self.gold_sets.items()),
        ]
        unmasking = (number for number, gold in self.gold_sets.items() if not gold.masked_hashtags)
        self.fields["gold"].initial = next(unmasking, "")
        self.shared = shared_settings(but=self.asked_apart)
        self.fields.update({name: SettingField(each.setting) for name, each in self.shared.items()})

    @property
    def methods(self) -> list[str]:
        """The chosen ones."""
        raise NotImplementedError

    @property
    def folded(self) -> list[tuple[forms.BoundField, str]]:
        """Each setting's field, and the methods that it shows for."""
        return [(self[name], ",".join(each.methods)) for name, each in self.shared.items()]

    @property
    def is_unfolded(self) -> bool:
        """Whether a folded field has an error, or a value from the address."""
        return bool({*self.errors, *self.initial} & {*self.shared, "mask"})

    @property
    def shown_for(self) -> dict[str, str]:
        """By a setting's name, the methods that have it."""
        names = {name for method in OFFERED for name in method.defaults}
        return {name: ",".join(methods_with(name)) for name in names}

    @cached_property
    def keywords(self) -> dict[str, float]:
        return keywords_of(self.selection)

    def clean_gold(self) -> GoldSet | None:
        return self.gold_sets.get(self.cleaned_data["gold"])

    def clean_mask(self) -> list[str]:
        mask = hashtag_keys(re.split(r"[\s,;#]+", self.cleaned_data["mask"]))
        if odd := [tag for tag in mask if re.search(r"[!-/:-@\[-^`{-~]", tag)]:
            raise forms.ValidationError(
                f"“{odd[0]}” is not a hashtag. Give hashtags with spaces between them."
            )
        return mask

    def clean(self) -> None:
        for name, each in self.shared.items():
            if not set(each.methods) & set(self.methods):
                self.errors.pop(name, None)  # Nobody could see it, and nothing uses it.
        if not self.selection.form.is_valid():
            raise forms.ValidationError("The filter on the posts has a fault, shown below.")
        if set(self.methods) & set(methods_with("encoder")) and not self.encoding.is_valid():
            raise forms.ValidationError(
                [error for errors in self.encoding.errors.values() for error in errors]
            )
        if not self.post_count:
            raise forms.ValidationError("No post matches the filter. Widen it.")
        if not self.errors:
            try:
                self.check()
            except InputError as error:
                raise forms.ValidationError(str(error)) from None

    def check(self) -> None:
        """Raise an InputError if fields that are each in order cannot work together."""
        raise NotImplementedError

    def check_run(self, method: str, settings: dict[str, Any], posts: int) -> None:
        kind = METHODS[method]
        if settings["k"] and settings["k"] > posts:
            raise InputError(f"{settings['k']} topics need at least as many posts; there are {posts:,}.")
        for question, evidence in QUESTIONS.items():
            is_stuck = evidence in kind.inputs and f"use_{evidence}" not in settings
            if is_stuck and self.cleaned_data[question] == YES:
                raise InputError(f"{kind.title} cannot do without {evidence}, which your study is about.")
        if kind.inputs == ("time",) and not self.times.count():
            raise InputError(f"{kind.title} needs posts with times, and these have none.")
        switches = {name: is_on for name, is_on in settings.items() if name.startswith("use_")}
        if "decay" in settings:
            del switches["use_time"]  # There time only fades other links.
        if switches and not any(switches.values()) and not settings.get("alpha"):
            raise InputError(f"With these settings {kind.title} has no evidence left. Switch some back on.")
        # Workers behind another broker may be on larger machines; each checks for itself as a run starts.
        if site.EMBEDDED_BROKER:
            require_memory(posts, self.version.frame["text"].filter(self.selection.mask), settings)

    def settings_for(self, method: str) -> dict[str, Any]:
        """All but those of `asked_apart` that a subclass has fields for."""
        data, defaults = self.cleaned_data, METHODS[method].defaults
        chosen = {
            each.setting.name: data[name] for name, each in self.shared.items() if method in each.methods
        }
        chosen |= {f"use_{what}": False for question, what in QUESTIONS.items() if data[question] == YES}
        if "encoder" in defaults:
            chosen |= self.encoding.cleaned_data
        return {name: chosen.get(name, default) for name, default in defaults.items()}

    @property
    def posts(self) -> dict[str, Any]:
        """The fields of a `Launch` that say what is read."""
        return {
            "filter": self.selection.record(),
            **{name: self.cleaned_data[name] for name in ("mask", "gold")},
        }

    @cached_property
    def times(self) -> pl.Series:
        return self.version.frame["created_at"].filter(self.selection.mask)


def _offered(gold: GoldSet) -> str:
    masks = f", masks {len(gold.masked_hashtags)} hashtags" if gold.masked_hashtags else ""
    return f"{gold} ({len(gold.classes)} labels{masks})"
