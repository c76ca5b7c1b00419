from datetime import UTC, date, datetime, time, timedelta
from typing import Any

from django import forms
from django.core.validators import MaxValueValidator

from analysis.figures.timeline import MEASURES, Period

VIEWS = {
    "": "Automatic",
    "lines": "Lines",
    "panels": "Small multiples",
    "scaled": "Small multiples, one scale",
}


def _choice(label: str, choices: dict[str, str]) -> forms.ChoiceField:
    widget = forms.Select({"data-submit-on-change": True})
    return forms.ChoiceField(label=label, choices=choices.items(), required=False, widget=widget)


def _day(label: str) -> forms.DateField:
    has_a_next = MaxValueValidator(date.max - timedelta(days=1))
    widget = forms.DateInput({"type": "date"})
    return forms.DateField(label=label, required=False, widget=widget, validators=[has_a_next])


class TimelineForm(forms.Form):
    """How a timeline is drawn. A field with a fault says so, and counts as empty."""

    view = _choice("Draw as", VIEWS)
    measure = _choice("Measure", {name: name.title() for name in MEASURES})
    first = _day("From")
    last = _day("To")

    def clean(self) -> None:
        first, last = map(self.cleaned_data.get, ("first", "last"))
        if first and last and last < first:
            self.add_error("last", "This is before the first day.")

    def chosen(self, name: str) -> Any:
        self.is_valid()
        return self.cleaned_data.get(name)

    @property
    def period(self) -> Period:
        first, last = (
            day and datetime.combine(day, time(), UTC) for day in map(self.chosen, ("first", "last"))
        )
        return first, last and last + timedelta(days=1)
