"""The names under which coders, adjudicators and judges appear in anything meant to be shared."""

from collections import Counter
from dataclasses import dataclass

from django.db.models import Min

from annotation.judging.models import Judge
from annotation.labelling.models import Round, Verdict, about_items_of
from topicsite.projects.models import Project


@dataclass(frozen=True)
class Pseudonyms:
    """By the primary key of a `Rater`, of an adjudicator's `User`, and of a `Judge`."""

    raters: dict[int, str]
    adjudicators: dict[int, str]
    judges: dict[int, str]


def pseudonyms(project: Project) -> Pseudonyms:
    """People are numbered in the order in which they came, so a newcomer changes nobody's name.

    An adjudicator who is also a coder has the coder's name, since a reader should see that they are
    one person. Judges are numbered within their study.
    """
    raters, accounts = {}, {}
    for number, (rater, user) in enumerate(project.raters.order_by("pk").values_list("pk", "user"), 1):
        raters[rater] = accounts[user] = f"Coder {number}"

    rounds = Round.objects.filter(dataset__project=project)
    verdicts = Verdict.objects.filter(about_items_of(rounds)).exclude(decided_by=None)
    deciders = verdicts.values_list("decided_by").annotate(first=Min("pk")).order_by("first")
    adjudicators = {
        user: accounts.get(user, f"Adjudicator {number}") for number, (user, _) in enumerate(deciders, 1)
    }

    judges, seen = {}, Counter[int]()
    for judge, study in (
        Judge.objects.filter(study__dataset__project=project).order_by("pk").values_list("pk", "study")
    ):
        seen[study] += 1
        judges[judge] = f"Judge {seen[study]}"
    return Pseudonyms(raters, adjudicators, judges)
