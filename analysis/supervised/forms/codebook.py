from typing import Any

from django import forms

from analysis.runs.forms.encoders import EncoderForm
from analysis.runs.forms.guides import is_catch_all, questions_of
from analysis.supervised.forms.training import MOST_LABELS
from annotation.datasets.models import Dataset
from annotation.labelling.scheme import Question
from topicsite.projects.models import User


class CodebookForm(forms.Form):
    codebook = forms.ChoiceField(
        help_text="Its labels' names, definitions and examples are all that the classifier is told."
    )

    def __init__(self, dataset: Dataset, user: User, data: Any) -> None:
        super().__init__(data)
        self.questions = questions_of(dataset.project)
        choices = [(key, title) for key, (title, _) in reversed(self.questions.items())]
        self.fields["codebook"].choices = choices  # type: ignore[attr-defined]
        self.encoding = EncoderForm(dataset.current, dataset.current.post_count, user.is_superuser, data)

    def clean_codebook(self) -> tuple[str, Question]:
        title, question = self.questions[self.cleaned_data["codebook"]]
        if not 2 <= (count := sum(not is_catch_all(each.name) for each in question.offered)) <= MOST_LABELS:
            raise forms.ValidationError(
                f"A classifier takes 2 to {MOST_LABELS} labels besides “Other”, and this has {count:,}."
            )
        return title, question

    def clean(self) -> None:
        if not self.encoding.is_valid():
            self.add_error(None, "The encoder below needs a look.")
