from dataclasses import replace

from django import forms
from django.http import QueryDict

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

    def __init__(self, usual: Contents, data: QueryDict | None = None) -> None:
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

    def chosen_contents(self) -> Contents:
        given = self.cleaned_data
        work: dict = {name: list(given[name]) for name in self.kinds}
        return replace(self.usual, **work, gold=given.get("gold"), quotes_posts=given["quotes_posts"])
