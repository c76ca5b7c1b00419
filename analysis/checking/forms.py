from typing import Any

from django import forms

from analysis.runs.topics import Topics
from annotation.judging.models import MOST_POSTS_A_QUESTION
from annotation.labelling.forms import CodersForm

MOST_QUESTIONS = MOST_TEXTS = 5000


def _within(a_topic: int, topics: Topics, most: int) -> int:
    if (count := len(topics.shown)) * a_topic > most:
        raise forms.ValidationError(
            f"For {count:,} topics that makes {count * a_topic:,}, and the most is {most:,}. "
            "Ask for fewer, or hide the topics that you will not use."
        )
    return a_topic


class QuestionsForm(forms.Form):
    questions_a_topic = forms.IntegerField(
        label="Questions per topic",
        min_value=1,
        max_value=200,
        initial=10,
        help_text="With 10, a topic is above chance from 6 found.",
    )
    posts_a_question = forms.IntegerField(
        label="Posts per question",
        min_value=3,
        max_value=MOST_POSTS_A_QUESTION,
        initial=4,
        help_text="The intruder is one of them.",
    )
    seed = forms.IntegerField(min_value=0, max_value=2**31, help_text="The same seed draws the same posts.")
    checks_attention = forms.BooleanField(
        label="Give each judge three attention checks",
        initial=True,
        required=False,
        help_text="One post in each tells them to choose it. They never enter the rates.",
    )

    def __init__(self, data: Any, topics: Topics, seed: int) -> None:
        super().__init__(data, initial={"seed": seed})
        self.topics = topics

    def clean_questions_a_topic(self) -> int:
        return _within(self.cleaned_data["questions_a_topic"], self.topics, MOST_QUESTIONS)


class PrecisionForm(CodersForm):
    size = forms.IntegerField(
        label="Posts per topic",
        min_value=2,
        max_value=1000,
        initial=20,
        help_text="20 give an interval of up to ±20 points, and 100 of ±10.",
    )

    def __init__(self, data: Any, topics: Topics) -> None:
        dataset = topics.run.dataset
        super().__init__(
            data, dataset, "Precision", coders_a_post=min(2, dataset.project.memberships.count())
        )
        self.topics = topics

    def clean_size(self) -> int:
        return _within(self.cleaned_data["size"], self.topics, MOST_TEXTS)
