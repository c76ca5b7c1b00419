from dataclasses import asdict
from typing import Any

from django import forms
from django.db import transaction

from analysis.runs.forms.encoders import EncoderForm
from annotation.datasets.selection import Selection
from annotation.labelling.forms import CodebookChoice
from annotation.labelling.models import Draw, Round
from annotation.labelling.teaching import BATCH, MOST_TEXTS, POOL, Lessons, start_teaching
from topicsite.errors import InputError
from topicsite.projects.models import User


class TeachingForm(CodebookChoice):
    question = forms.IntegerField(
        label="Which question to teach",
        min_value=1,
        required=False,
        help_text="Its number in the codebook. Left empty, the first that takes one label.",
    )
    size = forms.IntegerField(
        label="How many posts",
        min_value=BATCH,
        max_value=MOST_TEXTS,
        initial=100,
        help_text="You can ask for more later.",
    )
    stops_itself = forms.BooleanField(
        label="Close sooner, once more labels have stopped helping", required=False
    )

    def __init__(self, data: Any, selection: Selection, user: User, labels: list[str]) -> None:
        version = selection.version
        super().__init__(
            data, version.dataset, selection, labels, name="Teaching", coders_a_post=1, coders=[user]
        )
        self.encoding = EncoderForm(version, min(version.post_count, POOL), user.is_superuser, data)

    def clean(self) -> None:
        super().clean()
        if not self.encoding.is_valid():
            self.add_error(None, "The encoder below needs a look.")

    @transaction.atomic
    def start(self, user: User) -> Round:
        given, codebook = self.cleaned_data, self.chosen_codebook(user)
        fitting = [
            each
            for number, each in enumerate(codebook.latest.scheme.questions, 1)
            if given["question"] in (None, number) and each.kind != "multiple" and not each.is_retired
        ]
        if not fitting:
            raise InputError(
                f"A classifier gives one label a post, and “{codebook}” has no such question there."
            )
        lessons = Lessons(fitting[0].id, stops_itself=given["stops_itself"], **self.encoding.cleaned_data)
        round_ = self.round(self.selection, Draw.TEACHING, size=given["size"], teaching=asdict(lessons))
        round_.created_by, round_.codebook = user, codebook
        start_teaching(round_, given["coders"])
        return round_


class MoreForm(forms.Form):
    count = forms.IntegerField(min_value=1, max_value=MOST_TEXTS)
