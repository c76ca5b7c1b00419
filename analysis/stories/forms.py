from typing import Any

from django import forms

from analysis.runs.models import Run
from analysis.stories.models import LONGEST_DESCRIPTION, Story
from annotation.datasets.models import Dataset

MOST_STORIES = 100
MOST_SYSTEMS = 8
EXAMPLE = "Residents leave the valley as the river bursts its banks."


def description_field(label: str = "Description", **options: Any) -> forms.CharField:
    widget = forms.TextInput({"placeholder": "One sentence for judges to read", "aria-label": label})
    return forms.CharField(
        label=label, max_length=LONGEST_DESCRIPTION, required=False, widget=widget, **options
    )


class DescriptionForm(forms.Form):
    description = description_field(help_text=f"Say what happened, such as “{EXAMPLE}”")


class SplitForm(forms.Form):
    k = forms.IntegerField(
        label="Number of stories",
        min_value=2,
        max_value=50,
        required=False,
        help_text="Leave it empty to go by the posts.",
    )


class DescriptionsForm(forms.Form):
    """A description for each of several stories or parts. Only those that the user changes are saved."""

    def __init__(self, data: Any, present: dict[int, str]) -> None:
        super().__init__(data)
        for number, description in present.items():
            self.fields[f"description-{number}"] = description_field(
                initial=description, show_hidden_initial=True
            )

    def field(self, number: int) -> forms.BoundField:
        return self[f"description-{number}"]

    @property
    def changes(self) -> dict[int, str]:
        sent = [name for name in self.changed_data if name in self.data]
        return {int(name.removeprefix("description-")): self.cleaned_data[name] for name in sent}


class SystemsForm(forms.Form):
    """What a study compares, and on which stories."""

    stories = forms.ModelMultipleChoiceField(Story.objects.none(), widget=forms.CheckboxSelectMultiple)
    selectors = forms.MultipleChoiceField(
        required=False,
        widget=forms.CheckboxSelectMultiple,
        help_text="Each picks ten of a story's own posts.",
    )
    threshold = forms.FloatField(
        label="Novelty threshold",
        min_value=0.01,
        max_value=1,
        help_text="Centroid and novelty skips a post that is this much like one it has, from 0 to 1.",
    )
    runs = forms.ModelMultipleChoiceField(
        Run.objects.none(),
        required=False,
        widget=forms.CheckboxSelectMultiple,
        help_text="Each gives the summary of its topic that best matches the story. A story that was made "
        "from one run's topic favours that run.",
    )

    def __init__(self, dataset: Dataset, data: Any) -> None:
        from analysis.engine.summaries import SELECTORS, THRESHOLD

        stories = dataset.stories.exclude(description="")
        initial = {"stories": stories[:MOST_STORIES], "selectors": list(SELECTORS), "threshold": THRESHOLD}
        super().__init__(data, initial=initial)
        fields: dict[str, Any] = self.fields
        fields["stories"].queryset = stories
        fields["selectors"].choices = SELECTORS.items()
        fields["runs"].queryset = dataset.runs.done().filter(experiment=None).select_related("version")

    def clean(self) -> None:
        chosen = self.cleaned_data
        if len(chosen.get("stories", ())) > MOST_STORIES:
            self.add_error("stories", f"A study can have {MOST_STORIES} stories at most.")
        if not 1 <= len(chosen.get("selectors", ())) + len(chosen.get("runs", ())) <= MOST_SYSTEMS:
            self.add_error("selectors", f"Choose from 1 to {MOST_SYSTEMS} selectors and runs in all.")
