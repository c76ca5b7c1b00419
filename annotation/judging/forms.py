import re
from typing import Any

from django import forms
from django.core.validators import MaxValueValidator, MinValueValidator, URLValidator

from annotation.formats import crowd
from annotation.judging.importing import values_of
from annotation.judging.models import Answer, Entry, Study
from topicsite.errors import InputError
from topicsite.projects.models import digest

PROLIFIC_COMPLETION = "https://app.prolific.com/submissions/complete?cc="
LIMITS = {
    "judges_per_post": (1, 15),
    "posts_per_task": (2, 20),
    "tasks_per_judge": (1, 1000),
    "lease_minutes": (1, 1440),
}
MOST_VALUES = 30


class StudyForm(forms.ModelForm):
    completion_url = forms.CharField(
        label="Prolific completion code or address",
        required=False,
        max_length=400,
        help_text="Judges who finish are sent there. Without one, each gets a code that you can check.",
    )

    class Meta:
        model = Study
        fields = ["name", "instructions", "consent", *LIMITS, "completion_url", "id_parameter"]
        labels = {
            "consent": "Consent text",
            "judges_per_post": "Judges per post",
            "posts_per_task": "Posts per task",
            "tasks_per_judge": "Most tasks per judge",
            "lease_minutes": "Minutes to do a task",
            "id_parameter": "Parameter with the participant's id",
        }
        help_texts = {
            "name": "For your project only: judges by link do not see it.",
            "instructions": "The four answers are explained beneath them.",
            "consent": "Add what your ethics approval asks for, such as who you are and how to reach you.",
            "tasks_per_judge": "Members have no cap.",
            "lease_minutes": "After that it can go to someone else.",
        }
        widgets = {name: forms.Textarea({"rows": 4}) for name in ("instructions", "consent")}

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        for name, (least, most) in LIMITS.items():
            self.fields[name].validators = [MinValueValidator(least), MaxValueValidator(most)]
            self.fields[name].widget.attrs |= {"min": least, "max": most}
        if self.instance.is_intruder_test:
            self.fields["judges_per_post"].label = "Judges per question"
            self.fields["posts_per_task"].label = "Questions per task"
            self.fields["instructions"].help_text = ""
        entries = set(self.instance.judges.values_list("entry", flat=True)) if self.instance.pk else set()
        # A trial by members leaves the wording open to improvement.
        wording = ["instructions", "consent"] if entries - {Entry.MEMBER} else []
        for name in ["judges_per_post", *wording] if entries else []:
            self.fields[name].disabled = True
            self.fields[name].help_text = "Fixed, since judging has begun."

    @property
    def refused_changes(self) -> list[tuple[str, str]]:
        """The label and the sent value of each setting that was changed, and has been fixed meanwhile."""
        return [
            (str(field.label), field.data)
            for field in self
            if field.field.disabled
            and field.data is not None
            and str(field.data).split() != str(field.initial).split()
        ]

    def clean_completion_url(self) -> str:
        given = self.cleaned_data["completion_url"]
        if re.fullmatch(r"[A-Za-z0-9]+", given):
            return PROLIFIC_COMPLETION + given
        if given:
            URLValidator(["https", "http"], message="Give the code alone, or an address with https://.")(
                given
            )
        return given


class ConsentForm(forms.Form):
    participant = forms.CharField(label="Your Prolific id", max_length=100)
    agrees = forms.BooleanField(label="I have read this, and agree to take part")
    # The digest of the consent text that the page showed.
    wording = forms.CharField(required=False, widget=forms.HiddenInput)

    def __init__(self, data: Any, study: Study, asks_for_id: bool) -> None:
        super().__init__(data, initial={"wording": digest(study.consent)})
        if not asks_for_id:
            del self.fields["participant"]

    def clean(self) -> None:
        if self.cleaned_data.get("wording", "") not in ("", self.initial["wording"]):
            self.data = {"participant": self.data.get("participant", ""), **self.initial}
            raise forms.ValidationError("The text above has changed since you opened it. Read it again.")


class PayForm(forms.Form):
    pay = forms.FloatField(label="Pay per hour", min_value=0, max_value=1e6)
    fee = forms.FloatField(label="Platform's fee, %", min_value=0, max_value=1000)

    def __init__(self, query: Any) -> None:
        super().__init__({"pay": query.get("pay") or 12, "fee": query.get("fee") or 0})


class MappingForm(forms.Form):
    """A results file's columns and, once they can be read, a field for each value that they hold."""

    item = forms.CharField(
        label="Post's id or text", help_text="{n} stands for a post's number in its task: Input.post_id{n}"
    )
    answer = forms.CharField(
        label="Answer", help_text="Answer.relevance{n}, or Answer.{item} by the post's id"
    )
    story = forms.CharField(
        label="Story", required=False, help_text="Needed if a post is in more than one story"
    )

    def __init__(self, file: crowd.Batch, data: dict[str, str]) -> None:
        if "item" not in data and (found := file.suggest()):
            data = {"item": found.item, "answer": found.answer, "story": found.story}
        super().__init__(data or None)
        self.file = file
        self.values: dict[str, str] = {}
        for field in self.fields.values():
            field.widget.attrs["list"] = "columns"

    def clean(self) -> None:
        if self.errors:
            return
        try:
            counts = values_of(self.file, self.mapping)
        except InputError as error:
            raise forms.ValidationError(str(error)) from None
        if len(counts) > MOST_VALUES:
            raise forms.ValidationError(f"That column has {len(counts):,} different values, so is no grade.")
        for value, count in sorted(counts.items()):
            # Named by the value, so that a choice cannot slip to another one when the columns change.
            name = self.values[value] = f"means:{value.encode().hex()}"
            self.fields[name] = forms.ChoiceField(
                label=f"“{value[:60]}” ({count:,})",
                choices=[("", "Leave out"), *Answer.choices],
                required=False,
            )
            if self.data.get(name) not in ("", *Answer.values):
                self.data = {**self.data, name: crowd.relevance_of(value) or ""}

    @property
    def mapping(self) -> crowd.Mapping:
        return crowd.Mapping(*(self.cleaned_data[name] for name in ("item", "answer", "story")))

    @property
    def meanings(self) -> dict[str, str]:
        return {value: self.data[name] for value, name in self.values.items()}

    @property
    def value_fields(self) -> list[forms.BoundField]:
        return [self[name] for name in self.values.values()]
