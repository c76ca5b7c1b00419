from collections.abc import Sequence
from dataclasses import asdict
from typing import Any, cast

from django import forms
from django.db import transaction

from annotation.datasets.models import Dataset
from annotation.datasets.selection import Selection
from annotation.labelling import cards
from annotation.labelling.codebooks import create_codebook, simple_scheme
from annotation.labelling.drawing import start_round
from annotation.labelling.models import Codebook, Draw, Round
from annotation.labelling.rules import RULES
from annotation.labelling.sampling import Chosen, Design, draw_items, strata_offered
from topicsite.forms import errors_on
from topicsite.projects.models import User

OFFERED_DRAWS = (Draw.RANDOM, Draw.STRATIFIED, Draw.FIRST, Draw.ALL)
MOST_TICK_BOXES = 30


class LabelLines(forms.CharField):
    """One label a line, with an optional definition after a colon. One of the `names` may have a colon."""

    names: Sequence[str] = ()

    def __init__(self, **options: Any) -> None:
        example = "Transport: trains, buses and roads\nWeather\nOther"
        super().__init__(
            label="Labels, one a line",
            help_text="A definition may follow a colon. Keys, examples and more questions come later.",
            widget=forms.Textarea({"rows": 5, "placeholder": example}),
            **options,
        )

    def clean(self, value: Any) -> list[tuple[str, str]]:
        return [self._parts(line.strip()) for line in super().clean(value).splitlines() if line.strip()]

    def _parts(self, line: str) -> tuple[str, str]:
        known = [name for name in self.names if f"{line}: ".startswith(f"{name}: ")]
        name = max(known, key=len, default=line.partition(": ")[0])
        return name.strip(), line[len(name) + 1 :].strip()


class CodebookForm(forms.Form):
    name = forms.CharField(label="Codebook name", max_length=120, initial="Topics")
    labels = LabelLines()


class CodersForm(forms.Form):
    """What every kind of round asks. `labelling/who_labels.html` shows the coders' part."""

    name = forms.CharField(label="Round name", max_length=120)
    seed = forms.IntegerField(
        min_value=0, max_value=2**31, initial=0, help_text="The same seed draws the same posts."
    )
    coders = forms.ModelMultipleChoiceField(User.objects.none(), widget=forms.CheckboxSelectMultiple)
    coders_a_post = forms.IntegerField(label="Coders per post", min_value=1, max_value=20, initial=2)
    overlap = forms.IntegerField(
        label="On what % of the posts",
        min_value=0,
        max_value=100,
        initial=100,
        help_text="The rest get one coder.",
    )
    shown_columns = forms.MultipleChoiceField(
        label="Besides the text, coders see",
        widget=forms.CheckboxSelectMultiple,
        initial=list(cards.BUILT_IN),
        required=False,
    )

    def __init__(self, data: Any, dataset: Dataset, name: str = "Round", **initial: Any) -> None:
        members = User.objects.filter(memberships__project=dataset.project).order_by("username")
        number = dataset.rounds.count() + 1
        # A new seed each round, or a pilot's posts would be the first of the main round's.
        usual = {"name": f"{name} {number}", "seed": number, "coders": members}
        super().__init__(data, initial=usual | initial)
        self.dataset = dataset
        columns = [(cards.COLUMN + name, f"The column “{name}”") for name in dataset.current.extra_columns]
        self.fields["coders"].queryset = members  # type: ignore[attr-defined]
        if len(columns) > MOST_TICK_BOXES:
            self.fields["shown_columns"].widget = forms.SelectMultiple({"size": 10})
        self.fields["shown_columns"].choices = [*cards.BUILT_IN.items(), *columns]  # type: ignore[attr-defined]

    def round(self, selection: Selection, draw: str, is_trial: bool = False, **design: Any) -> Round:
        given = self.cleaned_data
        design |= {name: given[name] for name in ("seed", "coders_a_post")}
        return Round(
            dataset=self.dataset,
            version=selection.version,
            draw=draw,
            design=asdict(Design(selection.record(is_trial), overlap=given["overlap"] / 100, **design)),
            name=given["name"],
            shown_columns=given["shown_columns"],
        )


class CodebookChoice(CodersForm):
    """With a codebook, old or new, and a search."""

    codebook = forms.ModelChoiceField(
        Codebook.objects.none(),
        required=False,
        empty_label="A new codebook",
        help_text="The labels, and what each means.",
    )
    labels = LabelLines(required=False)

    def __init__(
        self, data: Any, dataset: Dataset, selection: Selection, labels: list[str], **more: Any
    ) -> None:
        """`labels` are names that the round should offer, as a classifier's are."""
        codebooks = dataset.project.codebooks.order_by("-pk")
        codebook = next((each for each in codebooks if _offers(each, labels)), None)
        super().__init__(data, dataset, codebook=codebook, labels="\n".join(labels), **more)
        cast(LabelLines, self.fields["labels"]).names = labels
        self.selection = selection
        self.fields["codebook"].queryset = codebooks  # type: ignore[attr-defined]

    def clean(self) -> None:
        if not self.selection.form.is_valid():
            self.add_error(None, "Correct the search below.")
        elif not self.selection.count:
            self.add_error(None, "No post matches the search.")
        if not (self.cleaned_data.get("codebook") or self.cleaned_data.get("labels")):
            self.add_error("labels", "List the labels, or choose a codebook.")

    def chosen_codebook(self, user: User) -> Codebook:
        given = self.cleaned_data
        return given["codebook"] or create_codebook(
            self.dataset.project, user, f"Topics of {given['name']}", simple_scheme(given["labels"])
        )


class RoundForm(CodebookChoice):
    is_pilot = forms.BooleanField(
        label="This is a pilot",
        required=False,
        help_text="A pilot tries the codebook out. It stays out of the reported kappa and of gold sets.",
    )
    draw = forms.ChoiceField(label="Draw", choices=[(draw.value, draw.label) for draw in OFFERED_DRAWS])
    size = forms.IntegerField(label="How many posts", min_value=1, max_value=10**7, initial=200)
    strata = forms.ChoiceField(label="Strata", help_text="A column of numbers is cut into quarters.")
    equal_strata = forms.BooleanField(label="Equally many from each stratum, not by its size", required=False)
    skip_asked = forms.BooleanField(
        label="Leave out texts that earlier rounds of this codebook asked",
        required=False,
        help_text="For shares, those texts then count with the labels that they were given.",
    )

    def __init__(
        self, data: Any, dataset: Dataset, selection: Selection, chosen: Chosen | None, labels: list[str]
    ) -> None:
        super().__init__(data, dataset, selection, labels)
        self.chosen = chosen
        self.fields["strata"].choices = strata_offered(dataset.current)  # type: ignore[attr-defined]
        if chosen:
            self.fields["draw"].choices = [(Draw.CHOSEN.value, Draw.CHOSEN.label)]  # type: ignore[attr-defined]

    def clean(self) -> None:
        super().clean()
        if not self.errors and self.cleaned_data["draw"] == Draw.STRATIFIED:
            with errors_on(self, "size"):
                draw_items(self._round(is_trial=True))

    def _round(self, is_trial: bool = False) -> Round:
        given = self.cleaned_data
        round_ = self.round(
            self.selection,
            given["draw"],
            is_trial,
            keys=[int(key) for key in self.chosen.keys[: 10 * given["size"]]] if self.chosen else [],
            description=self.chosen.description if self.chosen else "",
            **{name: given[name] for name in ("size", "strata", "equal_strata", "skip_asked")},
        )
        round_.codebook, round_.is_pilot = given["codebook"], given["is_pilot"]
        return round_

    @transaction.atomic
    def start(self, user: User) -> Round:
        round_ = self._round()
        round_.created_by, round_.codebook = user, self.chosen_codebook(user)
        start_round(round_, self.cleaned_data["coders"])
        return round_


def _offers(codebook: Codebook, labels: list[str]) -> bool:
    questions = codebook.latest.scheme.asked
    return any(set(labels) <= {option.name for option in question.offered} for question in questions)


class FreezeForm(forms.Form):
    name = forms.CharField(label="Name of the gold set", max_length=200)
    rule = forms.ChoiceField(choices=RULES.items(), initial="adjudicated", widget=forms.RadioSelect)
    coarse = forms.BooleanField(label="Use the labels' coarse groups", required=False)
