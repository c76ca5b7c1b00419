"""The topics that a user expects: typed, or taken from a codebook."""

import re
from collections.abc import Mapping
from functools import cached_property
from typing import Any

from django import forms
from django.db.models import OuterRef, Subquery

from analysis.engine.guides import LONGEST_DESCRIPTION, LONGEST_NAME, Guide, as_guides, parse_guides
from analysis.engine.methods.fusion_settings import check_guides
from annotation.labelling.models import CodebookVersion
from annotation.labelling.scheme import Question
from topicsite.errors import InputError
from topicsite.projects.models import Project

# What becomes of the posts that no guide takes. But for the first, each is a value of Fusion's `strays`.
OTHERS = {
    "free": "Form topics of their own",
    "place": "Go to the nearest of these",
    "leave": "Stay unassigned",
}
# A label for whatever is left has no subject to match.
_CATCH_ALL = re.compile(r"(others?|none( of (these|the above))?|misc(ellaneous|\.)?|unclear|n/a)", re.I)


class GuideForm(forms.Form):
    """`cleaned_data["guides"]` has those that were typed, and then those of the chosen codebook."""

    guides = forms.CharField(
        label="Topics that you expect",
        required=False,
        max_length=200_000,
        help_text="Optional. One a line: a name, then if you like a colon and some words or a description.",
        widget=forms.Textarea({"rows": 4, "dir": "auto", "placeholder": "Immigration: border, asylum, DACA"}),
    )
    codebook = forms.ChoiceField(label="Add a codebook's labels", required=False)
    others = forms.ChoiceField(label="The other posts", choices=OTHERS.items(), required=False)

    def __init__(self, project: Project, data: Mapping[str, Any] | None, initial: Mapping[str, Any]) -> None:
        super().__init__(data, initial=dict(initial))
        self.project = project
        self.fields["codebook"].choices = lambda: [  # type: ignore[attr-defined]
            ("", "Choose a codebook"),
            *((key, title) for key, (title, _) in self.questions.items()),
        ]

    @cached_property
    def questions(self) -> dict[str, tuple[str, Question]]:
        return questions_of(self.project)

    def clean(self) -> None:
        if self.errors:
            return
        try:
            guides = {each.name.casefold(): each for each in parse_guides(self.cleaned_data["guides"])}
            if chosen := self.cleaned_data["codebook"]:
                for guide in _of_labels(self.questions[chosen][1]):
                    guides.setdefault(guide.name.casefold(), guide)
            self.cleaned_data["guides"] = as_guides(guides.values())
        except InputError as error:
            self.add_error("guides", str(error))

    def settings(self, others: dict[str, Any]) -> dict[str, Any]:
        """Fusion's settings, given its `others`."""
        guides, fate = self.cleaned_data["guides"], self.cleaned_data["others"] or "free"
        check_guides(len(guides), others["k"], others["use_content"])
        if not guides or fate == "free":
            return others | {"guides": guides}
        if len(guides) < 2:
            raise InputError("Give two topics at least, or let the other posts form topics of their own.")
        if others["k"] not in (None, len(guides)):
            raise InputError(
                f"With no topics but the {len(guides)} that you expect, k cannot be {others['k']}. "
                "Leave k empty, or let the other posts form topics of their own."
            )
        return others | {"guides": guides, "k": len(guides), "strays": fate}


def questions_of(project: Project) -> dict[str, tuple[str, Question]]:
    """The questions of its codebooks, each with a title. A scale's steps are no topics."""
    versions = CodebookVersion.objects.filter(codebook__project=project)
    latest = versions.filter(codebook=OuterRef("codebook")).order_by("-number").values("number")[:1]
    found = {}
    for version in versions.filter(number=Subquery(latest)).select_related("codebook").order_by("codebook"):
        asked = [each for each in version.scheme.asked if each.kind != "ordinal"]
        for place, question in enumerate(asked):
            title = f"{version.codebook}: {question.text}" if len(asked) > 1 else str(version.codebook)
            found[f"{version.codebook_id}-{place}" if place else str(version.codebook_id)] = (
                title,
                question,
            )
    return found


def is_catch_all(label: str) -> bool:
    return bool(_CATCH_ALL.fullmatch(label))


def initial_guides(settings: dict[str, Any]) -> dict[str, str]:
    """The values that give a run's guides again."""
    guides = as_guides(settings.get("guides") or ())
    values = {"guides": "\n".join(map(str, guides))}
    if settings["k"] == len(guides):
        values |= {"k": "", "strays": "auto", "others": "leave" if settings["strays"] == "leave" else "place"}
    return values if guides else {}


def _of_labels(question: Question) -> list[Guide]:
    labels = (each for each in question.offered if not is_catch_all(each.name))
    return [
        as_guides([(each.name[:LONGEST_NAME], each.definition[:LONGEST_DESCRIPTION])])[0] for each in labels
    ]
