"""How a method describes itself to the form, the command and the docs. No numerical imports."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, field
from numbers import Integral, Real
from typing import Any, Literal

from analysis.engine.guides import as_guides
from annotation.text.stems import LANGUAGES
from topicsite.errors import InputError

Input = Literal["text", "conversation", "people", "time"]
# The settings that switch a kind of evidence off.
SWITCHES = {
    "conversation": ("use_action", "use_conversation"),
    "people": ("use_people",),
    "time": ("use_time",),
}


@dataclass(frozen=True)
class Setting:
    """One parameter of an estimator.

    `type` is `int`, `float`, `bool`, `str`, `tuple` for a list of words, or `list` for guides.
    Bounds are inclusive. `choices` maps each allowed value to its label. An `optional` one also takes None.
    """

    name: str
    label: str
    help: str
    type: type
    default: Any
    minimum: float | None = None
    maximum: float | None = None
    choices: dict[str, str] = field(default_factory=dict)
    optional: bool = False

    def clean(self, value: Any) -> Any:
        """The value as this setting's type, or an InputError that says what is allowed."""
        if value is None and self.optional:
            return None
        if self.type in (int, float):
            return self._number(value)
        if self.type is tuple:
            return self._words(value)
        if self.type is list:  # Pairs, since PostgreSQL does not keep the order of an object's keys.
            return [list(guide) for guide in as_guides(value)] or None
        if self.type is bool and value in (True, False):
            return bool(value)
        if self.type is str and isinstance(value, str) and (not self.choices or value in self.choices):
            return value
        allowed = "true or false" if self.type is bool else ", ".join(self.choices) or "text"
        raise self._refusal(f"one of {allowed}" if self.choices else allowed, value)

    def _number(self, value: Any) -> int | float:
        kind, wanted = (Integral, "a whole number") if self.type is int else (Real, "a number")
        low = -math.inf if self.minimum is None else self.minimum
        high = math.inf if self.maximum is None else self.maximum
        is_number: bool = isinstance(value, kind) and not isinstance(value, bool)
        if is_number and low <= value <= high and abs(value) != math.inf:
            return self.type(value)
        if self.minimum is not None:
            wanted += f" of at least {low:,}" if self.maximum is None else f" from {low:,} to {high:,}"
        raise self._refusal(wanted, value)

    def _words(self, value: Any) -> tuple[str, ...]:
        phrases = list(value) if isinstance(value, Iterable) and not isinstance(value, str) else [value]
        if not all(isinstance(phrase, str) for phrase in phrases):
            raise self._refusal("a list of words", value)
        return tuple(word for phrase in phrases for word in phrase.replace(",", " ").split())

    def _refusal(self, wanted: str, value: Any) -> InputError:
        return InputError(f"{self.label} must be {wanted}, not {value!r}.")


@dataclass(frozen=True)
class Method:
    """A way to derive topics. `estimator` is the dotted path of its `TopicModel`.

    `revision` goes up with every change that gives other topics for the same posts and settings: a
    method's own, or the default where the change is to what all methods share.
    """

    name: str
    title: str
    description: str
    citation: str
    estimator: str
    inputs: tuple[Input, ...]
    settings: tuple[Setting, ...]
    revision: int = 2

    @property
    def defaults(self) -> dict[str, Any]:
        return {setting.name: setting.default for setting in self.settings}

    def inputs_under(self, settings: dict[str, Any]) -> list[str]:
        """What it goes by: "text", "conversation", "people" and "time", less those switched off."""
        return [
            name for name in self.inputs if all(settings.get(each, True) for each in SWITCHES.get(name, ()))
        ]

    def clean(self, values: dict[str, Any]) -> dict[str, Any]:
        """Every setting, checked, with defaults for those not given."""
        if unknown := sorted(values.keys() - self.defaults.keys()):
            raise InputError(f"{self.name} has no setting {unknown[0]}. It has {', '.join(self.defaults)}.")
        return {each.name: each.clean(values.get(each.name, each.default)) for each in self.settings}


K = Setting("k", "Number of topics (k)", "How many topics to find.", int, 10, 2, 500)
SEED = Setting("seed", "Seed", "The same seed gives the same topics.", int, 0, 0, 2**31 - 1)
LANGUAGE = Setting(
    "language",
    "Language",
    "Sets the stop words and the stemming; auto follows each post's own language.",
    str,
    "auto",
    choices={"auto": "Each post's own", **LANGUAGES},
)
EXCLUDE = Setting("exclude", "Terms to exclude", "Words, #hashtags and @handles to leave out.", tuple, ())
KEEP_COMMON = Setting(
    "keep_common",
    "Keep collection keywords",
    "A term or a person in most posts links nearly every pair, so it is left out unless this is set.",
    bool,
    False,
)
COMMON = (SEED, LANGUAGE, EXCLUDE, KEEP_COMMON)
"""What every method has, besides k."""
