"""Template filters that every page may use."""

from collections.abc import Iterable
from datetime import datetime
from html import escape
from typing import Any

from django import template
from django.utils.safestring import mark_safe

register = template.Library()
MISSING = "–"


@register.filter
def score(value: float | None, digits: int = 3) -> str:
    return f"{value:.{digits}f}" if isinstance(value, int | float) else MISSING


@register.filter
def percent(share: float | None, digits: int = 0) -> str:
    return f"{100 * share:.{digits}f}\u202f%" if isinstance(share, int | float) else MISSING


@register.filter
def duration(seconds: float | None) -> str:
    if not isinstance(seconds, int | float):
        return MISSING
    if seconds < 10:
        return f"{seconds:.1f} s" if seconds >= 0.05 else "< 0.1 s"
    if seconds < 90:
        return f"{seconds:.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 5400 else f"{seconds / 3600:.1f} h"


@register.filter
def moment(time: datetime | None) -> str:
    return f"{time.day} {time:%b %Y, %H:%M} UTC" if time else ""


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
