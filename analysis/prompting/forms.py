from typing import Any

from django import forms
from django.conf import settings

from analysis.prompting.launching import save_prompt
from analysis.prompting.models import Prompt
from annotation.datasets.models import Dataset
from topicsite.projects.models import User

MOST_TEXTS = 5000


class PromptForm(forms.Form):
    question = forms.ChoiceField(
        help_text="Its labels, definitions and examples, and the codebook's guidelines, make the prompt."
    )
    model = forms.ChoiceField()
    instructions = forms.CharField(
        label="Further instructions",
        required=False,
        max_length=20_000,
        widget=forms.Textarea({"rows": 6}),
        help_text="For the model alone, such as what the posts are about, or how to settle a close call.",
    )
    temperature = forms.FloatField(
        required=False, min_value=0, max_value=2, initial=0, help_text="Empty for a model that takes none."
    )
    longest_answer = forms.IntegerField(
        min_value=1,
        max_value=50_000,
        initial=100,
        help_text="In tokens. A model that reasons needs thousands.",
    )
    longest_post = forms.IntegerField(
        min_value=20, max_value=100_000, initial=4000, help_text="In characters. The rest is not sent."
    )

    def __init__(self, dataset: Dataset, data: Any, like: Prompt | None) -> None:
        in_use = dataset.rounds.ready().order_by("-pk").values_list("codebook", flat=True).first()
        codebooks = sorted(dataset.project.codebooks.all(), key=lambda each: (each.pk != in_use, -each.pk))
        self.questions = {
            f"{codebook.pk}-{question.id}": (codebook, question)
            for codebook in codebooks
            for question in codebook.latest.scheme.asked
        }
        initial = {name: getattr(like, name) for name in self.base_fields} if like else {}
        if like:
            initial["question"] = f"{like.codebook_version.codebook_id}-{like.question_id}"
        super().__init__(data, initial=initial)
        self.dataset = dataset
        named = [
            (word, f"{codebook}: {question.text}") for word, (codebook, question) in self.questions.items()
        ]
        self.fields["question"].choices = named  # type: ignore[attr-defined]
        self.fields["model"].choices = [(name, name) for name in settings.LLM_MODELS]  # type: ignore[attr-defined]

    def save(self, user: User) -> Prompt:
        given = dict(self.cleaned_data)
        codebook, question = self.questions[given.pop("question")]
        where = {"dataset": self.dataset, "codebook_version": codebook.latest, "question_id": question.id}
        return save_prompt(Prompt(**where, **given, created_by=user))


class AskingForm(forms.Form):
    size = forms.IntegerField(label="Texts", min_value=1, max_value=MOST_TEXTS)
    cap = forms.FloatField(min_value=0, max_value=1e15)

    def __init__(self, purpose: str, data: Any = None, size: int | None = None, cap: float = 0) -> None:
        """With no `size` it is for all posts."""
        shown = int(cap) if cap == int(cap) else cap
        super().__init__(data, auto_id=f"{purpose}_%s", initial={"size": size, "cap": shown})
        self.fields[
            "cap"
        ].label = f"Spend at most ({settings.LLM_CURRENCY if settings.LLM_PRICES else 'tokens'})"
        if size is None:
            del self.fields["size"]
