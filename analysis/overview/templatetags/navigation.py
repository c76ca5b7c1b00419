from typing import Any

from django import template

from analysis.overview.chain import chain
from analysis.overview.navigation import sections
from annotation.datasets.models import Dataset
from annotation.labelling.blinding import datasets_being_labelled
from topicsite.projects.access import Request

register = template.Library()


@register.inclusion_tag("overview/sections.html")
def dataset_sections(request: Request, dataset: Dataset) -> dict[str, Any]:
    """The pages that the user may open. The current one has the longest start of this page's address."""
    is_blind = _is_blind(request, dataset)
    every = sections(dataset)
    leading = [link for links in every.values() for link in links if request.path.startswith(link.path)]
    return {
        "sections": [
            (name, shown)
            for name, links in every.items()
            if (shown := [link for link in links if not is_blind or link.is_blind_safe])
        ],
        "current": max(leading, key=lambda link: len(link.path), default=None),
        "is_blind": is_blind,
    }


@register.inclusion_tag("overview/steps.html")
def dataset_steps(request: Request, dataset: Dataset, offers_topics: bool = True) -> dict[str, Any]:
    """How far the work on a dataset has come, and what to do next.

    `offers_topics` puts the button that derives them first, which reads the dataset's posts.
    """
    if _is_blind(request, dataset):
        return {"dataset": dataset, "is_blind": True}
    steps = chain(dataset)
    following = next((step for step in steps if step.action), None)
    return {"dataset": dataset, "steps": steps, "next": following, "offers_topics": offers_topics}


def _is_blind(request: Request, dataset: Dataset) -> bool:
    return dataset.pk in datasets_being_labelled(request.user, dataset.project_id)
