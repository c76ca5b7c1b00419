from collections.abc import Mapping
from typing import Any

from django import forms

from analysis.runs.forms.encoders import ENCODERS, EncoderForm
from analysis.runs.models import Run
from analysis.runs.results import fitted
from annotation.datasets.models import Dataset
from annotation.datasets.selection import Selection
from topicsite.projects.models import User

NOTHING_NEW = "nothing new"


class AssignmentForm(forms.Form):
    """Which posts to put into a run's topics. Its page also holds `selection` and `encoding`."""

    target = forms.TypedChoiceField(label="Posts to add", coerce=int, widget=forms.RadioSelect)

    def __init__(self, run: Run, user: User, data: Mapping[str, Any] | None) -> None:
        super().__init__(data)
        self.run = run
        datasets = Dataset.objects.ready().filter(project=run.dataset.project_id).order_by("pk")
        self.versions = {dataset.pk: dataset.current for dataset in datasets}
        counts = {pk: version.post_count for pk, version in self.versions.items()}
        counts[run.dataset_id] -= run.post_count
        own = f"The {counts[run.dataset_id]:,} posts of this dataset that the run does not hold"
        self.offered = [
            (pk, own if pk == run.dataset_id else f"{version.dataset.name} ({counts[pk]:,} posts)")
            for pk, version in sorted(self.versions.items(), key=lambda each: each[0] != run.dataset_id)
            if counts[pk] > 0
        ]
        first = self.offered[0][0] if self.offered else run.dataset_id
        self.fields["target"].choices = self.offered  # type: ignore[attr-defined]
        self.fields["target"].initial = first

        target = next((pk for pk in self.versions if data and str(pk) == data.get("target")), first)
        self.version = self.versions[target]
        # A later wave is of the same subject, and of another time.
        as_before = {name: value for name, value in run.filter.items() if name not in ("since", "before")}
        is_own = target == run.dataset_id
        self.selection = Selection(self.version, as_before if data is None and is_own else data)
        encoder = run.settings.get("encoder")
        initial = {"encoder" if encoder in ENCODERS else "other_encoder": encoder} if encoder else {}
        self.encoding = EncoderForm(self.version, counts[target], user.is_superuser, data, initial=initial)

    def clean(self) -> None:
        if not (self.selection.form.is_valid() and self.encoding.is_valid()):
            raise forms.ValidationError("A field below needs a look.")
        if self.selection.keys.is_in(fitted(self.run.file)["key"].implode()).all():
            raise forms.ValidationError(
                "The filter leaves no post that the run does not hold already.", NOTHING_NEW
            )
