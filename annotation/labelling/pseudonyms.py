"""The names under which coders and adjudicators appear in anything meant to be shared.

They are numbered in the order in which they came, so a newcomer changes nobody's name.
"""

from django.db.models import Min

from annotation.labelling.models import Round, Verdict, about_items_of
from topicsite.projects.models import Project


def coder_pseudonyms(project: Project) -> dict[int, str]:
    """By the key of a `Coder`."""
    keys = project.coders.order_by("pk").values_list("pk", flat=True)
    return {key: f"Coder {number}" for number, key in enumerate(keys, 1)}


def adjudicator_pseudonyms(project: Project) -> dict[int, str]:
    """By the key of a `User`. One who also codes has the coder's name, so a reader sees one person."""
    keys, names = dict(project.coders.values_list("user", "pk")), coder_pseudonyms(project)
    verdicts = Verdict.objects.filter(about_items_of(Round.objects.filter(dataset__project=project)))
    deciders = verdicts.exclude(decided_by=None).values_list("decided_by").annotate(first=Min("pk"))
    return {
        user: names[keys[user]] if user in keys else f"Adjudicator {number}"
        for number, (user, _) in enumerate(deciders.order_by("first"), 1)
    }
