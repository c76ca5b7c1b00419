from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from django import forms

from analysis.report.contents import Contents, finished_work


class ContentsForm(forms.Form):
    """Opens with the usual contents ticked."""

    # Tells a form with nothing ticked from no form at all.
    chosen = forms.BooleanField(initial=True, widget=forms.HiddenInput)
    quotes_posts = forms.BooleanField(
        label="Quote posts in summaries",
        help_text="Their authors are not named, but mentions stay, and anyone can search for exact words.",
        initial=True,
        required=False,
    )

    def __init__(self, usual: Contents, data: Mapping[str, Any] | None = None) -> None:
        super().__init__(data)
        self.usual = usual
        self.kinds = {name: work for name, work in finished_work(usual.dataset).items() if work.exists()}
        for name, work in self.kinds.items():
            self.fields[name] = forms.ModelMultipleChoiceField(
                work, initial=getattr(usual, name), required=False, widget=forms.CheckboxSelectMultiple
            )
        if len(usual.gold_sets) > 1:
            self.fields["gold"] = forms.ModelChoiceField(
                usual.dataset.gold_sets.all(),
                to_field_name="number",
                label="Score runs and experiments against",
                empty_label="The gold set that each was launched with, or else the newest",
                required=False,
            )

    @classmethod
    def again(cls, usual: Contents, choices: dict[str, Any]) -> "ContentsForm":
        """As it was last sent, less what has been deleted since."""
        left = {
            name: list(work.filter(pk__in=choices.get(name, ())).values_list("pk", flat=True))
            for name, work in finished_work(usual.dataset).items()
        }
        gold = next((each.number for each in usual.gold_sets if each.number == choices.get("gold")), None)
        return cls(usual, choices | left | {"gold": gold})

    def choices(self) -> dict[str, Any]:
        """To store. The usual contents are stored as no choice, so that they take in later work."""
        if not (self.is_bound and self.has_changed()):
            return {}
        given = self.cleaned_data
        keys = {name: [each.pk for each in given[name]] for name in self.kinds}
        gold = given["gold"].number if given.get("gold") else None
        return {"chosen": True, "quotes_posts": given["quotes_posts"], "gold": gold, **keys}

    def chosen_contents(self) -> Contents:
        given = self.cleaned_data
        work: dict = {name: list(given[name]) for name in self.kinds}
        return replace(self.usual, **work, gold=given.get("gold"), quotes_posts=given["quotes_posts"])
