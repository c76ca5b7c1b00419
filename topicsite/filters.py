"""Template filters that every page may use."""

from collections.abc import Iterable
from html import escape
from typing import Any

from django import template
from django.utils.safestring import mark_safe

from topicsite.formatting import duration, moment, percent, score

register = template.Library()
for each in (score, percent, duration, moment):
    register.filter(each)


@register.filter
def options(choices: Iterable[tuple[object, object]], chosen: object) -> str:
    """A select's, for lists too long for a template's loop."""
    return mark_safe("".join(_option(value, words, value == chosen) for value, words in choices))


@register.filter
def option_groups(groups: Iterable[tuple[str | None, list[dict[str, Any]], int]]) -> str:
    """The same for a widget's `optgroups`."""
    parts = []
    for name, group, _ in groups:
        inner = "".join(_option(each["value"], each["label"], each["selected"]) for each in group)
        parts.append(f'<optgroup label="{escape(str(name))}">{inner}</optgroup>' if name else inner)
    return mark_safe("".join(parts))


def _option(value: object, words: object, is_chosen: bool) -> str:
    return f'\n<option value="{escape(str(value))}"{" selected" * is_chosen}>{escape(str(words))}</option>'
