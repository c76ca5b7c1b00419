from typing import Any

from django import forms


class SummaryForm(forms.Form):
    """How a topic's page picks the posts that it leads with."""

    n = forms.IntegerField(label="Posts", min_value=1, max_value=50, required=False)
    selector = forms.ChoiceField(label="Chosen by", required=False)
    threshold = forms.FloatField(label="Novelty threshold", min_value=0.01, max_value=1, required=False)

    def __init__(self, query: dict[str, Any]) -> None:
        from analysis.engine.summaries import DEFAULT_SELECTOR, SELECTORS, THRESHOLD

        self.defaults = {"n": 5, "selector": DEFAULT_SELECTOR, "threshold": THRESHOLD}
        super().__init__({name: query.get(name) or default for name, default in self.defaults.items()})
        self.fields["selector"].choices = SELECTORS.items()  # type: ignore[attr-defined]

    @property
    def settings(self) -> dict[str, Any]:
        return self.cleaned_data if self.is_valid() else self.defaults
