from typing import Any

from django import forms
from django.db.models import QuerySet

from analysis.engine.classifiers import catalogue
from analysis.runs.forms.encoders import EncoderForm
from analysis.supervised.launching import launch_classifier
from analysis.supervised.links.pages import stored_pages
from analysis.supervised.models import Classifier
from annotation.datasets.models import Dataset
from annotation.gold.models import GoldSet
from topicsite.forms import NumberAsTyped
from topicsite.projects.models import User

MOST_LABELS = 200


def learnable(dataset: Dataset) -> QuerySet[GoldSet]:
    """Its gold sets, with those of teaching rounds, which serve nothing else."""
    return GoldSet.shown.filter(dataset=dataset)


def _choice(label: str, choices: dict[str, str], initial: str, **options: Any) -> forms.ChoiceField:
    return forms.ChoiceField(label=label, choices=choices.items(), initial=initial, required=False, **options)


class TrainingForm(forms.Form):
    """Only `gold` is required; anything else that is left out takes its default."""

    gold = forms.TypedChoiceField(label="Learn the labels of", coerce=int)
    coarse = forms.TypedChoiceField(
        label="And, on the same split, the coarser labels of", coerce=int, empty_value=None, required=False
    )
    method = _choice("Method", catalogue.METHODS, catalogue.LINEAR, widget=forms.RadioSelect)
    vocabulary = _choice(
        "Vocabulary",
        {name: f"{name}: {words}" for name, words in catalogue.VOCABULARIES.items()},
        catalogue.DEFAULT_VOCABULARY,
        help_text="The result compares all four. With a few hundred labels, V0 tends to be the best.",
    )
    split = _choice(
        "Split",
        catalogue.SPLITS,
        catalogue.BY_TIME,
        widget=forms.RadioSelect,
        help_text="A post, its retweets, its copies and its thread always stay on one side.",
    )
    test_percent = forms.IntegerField(
        label="Posts kept for the test (%)", min_value=5, max_value=50, initial=20, required=False
    )
    seed = forms.IntegerField(
        min_value=0, max_value=2**31 - 1, initial=0, required=False, widget=NumberAsTyped
    )
    compares_links = forms.BooleanField(
        label="Also compare with the text of linked pages added", required=False
    )

    def __init__(self, dataset: Dataset, user: User, data: Any, asked: str = "") -> None:
        super().__init__(data)
        self.user = user
        self.gold_sets = {gold.number: gold for gold in learnable(dataset)}
        self.partners = dict(dataset.hashtag_labels.values_list("fine__number", "coarse__number"))
        self.has_pages = not stored_pages(dataset).drop_nulls().is_empty()
        listed = [(number, f"{gold} ({gold.post_count:,} posts)") for number, gold in self.gold_sets.items()]
        self.fields["gold"].choices = listed  # type: ignore[attr-defined]
        self.fields["coarse"].choices = [("", "Its hashtags' groups, if it has any"), *listed]  # type: ignore[attr-defined]
        fine = [number for number in self.gold_sets if number not in self.partners.values()]
        self.fields["gold"].initial = asked or next(iter(fine), None)
        if not dataset.current.profile["timeline"]:
            self.fields["split"].initial = catalogue.AT_RANDOM
        self.encoding = EncoderForm(dataset.current, dataset.current.post_count, user.is_superuser, data)

    def clean(self) -> None:
        given = self.cleaned_data
        for name, field in self.fields.items():
            if given.get(name) in (None, ""):
                given[name] = field.initial
        if self.errors:
            return
        if given["coarse"] == given["gold"]:
            self.add_error("coarse", "Choose another gold set than the first.")
            return
        given["coarse"] = given["coarse"] or self.partners.get(given["gold"])
        chosen = {name: gold for name in ("gold", "coarse") if (gold := self.gold_sets.get(given[name]))}
        for name, gold in chosen.items():
            if problem := _problem(gold, given["split"]):
                self.add_error(name, problem)
        if len(chosen) > 1 and not all(gold.can_test for gold in chosen.values()):
            self.add_error("coarse", "A teaching round's labels are learned on their own, with no split.")
        if given["compares_links"] and not self.has_pages:
            self.add_error("compares_links", "No linked page has a text yet.")
        if given["method"] == catalogue.LINEAR and not self.encoding.is_valid():
            self.add_error(None, "The encoder below needs a look.")

    def launch(self) -> Classifier:
        given = self.cleaned_data
        is_linear = given["method"] == catalogue.LINEAR
        return launch_classifier(
            self.gold_sets[given["gold"]],
            self.gold_sets.get(given["coarse"]),
            self.user,
            settings=self.encoding.cleaned_data if is_linear else {"vocabulary": given["vocabulary"]},
            test_share=given["test_percent"] / 100,
            **{name: given[name] for name in ("method", "split", "seed", "compares_links")},
        )


def _problem(gold: GoldSet, split: str) -> str:
    if not 2 <= len(gold.classes) <= MOST_LABELS:
        return (
            f"A classifier takes 2 to {MOST_LABELS} labels, and gold {gold.number} has {len(gold.classes):,}."
        )
    if gold.can_test and split == catalogue.BY_TIME and not gold.version.profile["timeline"]:
        return "Its posts have no times. Split at random."
    return ""
