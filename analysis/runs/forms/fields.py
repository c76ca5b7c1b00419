"""Form fields for the registry's settings."""

from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass, replace
from typing import Any

from django import forms

from analysis.engine.registry import METHODS
from analysis.engine.settings import Setting
from topicsite.errors import InputError
from topicsite.forms import NumberAsTyped

YES, NO = "yes", "no"
MOST_VALUES = 20


class SettingField(forms.CharField):
    """Gives a finished value of the setting. Left empty, that is its default, or None if it allows that."""

    def __init__(self, setting: Setting, **options: Any) -> None:
        self.setting = setting
        options = {"label": setting.label, "help_text": setting.help, "widget": _widget(setting), **options}
        super().__init__(required=False, max_length=5000, initial=typed(setting.default), **options)

    def clean(self, value: Any) -> Any:
        if text := super().clean(value):
            return parsed(self.setting, text)
        return None if self.setting.optional else self.setting.default


class SeveralField(forms.CharField):
    """Gives a sorted list of the values of a numeric setting."""

    def __init__(self, setting: Setting, **options: Any) -> None:
        self.setting = setting
        super().__init__(max_length=500, **options)

    def clean(self, value: Any) -> list[Any]:
        text = super().clean(value)
        if self.setting.type is float and any(_has_inner_comma(word) for word in text.split()):
            raise forms.ValidationError(
                "Put a space between values, and write decimals with a point: 0.1 0.5"
            )
        values = {parsed(self.setting, word) for word in text.replace(",", " ").replace(";", " ").split()}
        if not values and self.required:
            raise forms.ValidationError("Give at least one value.")
        if len(values) > MOST_VALUES:
            raise forms.ValidationError(f"Give at most {MOST_VALUES} values.")
        return sorted(values)


def _has_inner_comma(word: str) -> bool:
    """ "0,1" and "1,320" could each be one number or two."""
    return "," in word.strip(",") and "." not in word


def parsed(setting: Setting, text: str) -> Any:
    value: Any = text
    if setting.type is bool:
        value = {YES: True, "on": True, NO: False}.get(text, text)
    elif setting.type in (int, float):
        try:
            value = setting.type(text)
        except ValueError:
            value = text
    try:
        return setting.clean(value)
    except InputError as error:
        raise forms.ValidationError(str(error)) from None


def typed(value: Any) -> str:
    """A setting's value as a user would enter it."""
    if isinstance(value, bool):
        return YES if value else NO
    if isinstance(value, list | tuple):
        return " ".join(map(typed, value))
    return "" if value is None else str(value).removesuffix(".0") if isinstance(value, float) else str(value)


def _widget(setting: Setting) -> forms.Widget:
    # Not a checkbox, which sends nothing when it is off: a setting that is left out must keep its default.
    if setting.type is bool:
        return forms.Select(choices=[(YES, "Yes"), (NO, "No")])
    if setting.choices:
        return forms.Select(choices=setting.choices.items())
    if setting.type in (int, float):
        return NumberAsTyped()
    return forms.TextInput()


@dataclass
class Shared:
    """A setting with the methods that define it alike, and so share its field."""

    setting: Setting
    methods: list[str]


def shared_settings(but: Collection[str]) -> dict[str, Shared]:
    """By field name. A setting has one field, or one for each default or range that methods give it."""
    fields: dict[str, Shared] = {}
    for method in METHODS.values():
        for setting in method.settings:
            if setting.name in but:
                continue
            alike = (each for each in fields.values() if _unworded(each.setting) == _unworded(setting))
            if same := next(alike, None):
                same.methods.append(method.name)
            else:
                name = f"{setting.name}_{method.name}" if setting.name in fields else setting.name
                fields[name] = Shared(setting, [method.name])
    uses = Counter(each.setting.name for each in fields.values())
    for each in fields.values():
        if uses[each.setting.name] > 1:
            titles = ", ".join(METHODS[name].title for name in each.methods)
            each.setting = replace(each.setting, label=f"{each.setting.label} ({titles})")
    return fields


def _unworded(setting: Setting) -> Setting:
    return replace(setting, label="", help="")


def methods_with(name: str) -> list[str]:
    return [method.name for method in METHODS.values() if name in method.defaults]
