"""A run's topics as the first draft of a codebook."""

from collections import Counter

from analysis.runs.models import Run
from analysis.runs.topics import Topics
from annotation.labelling.codebooks import LONGEST_NAME, create_codebook, simple_scheme
from annotation.labelling.models import Codebook
from topicsite.errors import InputError
from topicsite.projects.models import User

OTHER = "None of these"


def draft_codebook(run: Run, user: User) -> Codebook:
    """A label for each topic that is not hidden. It quotes no post, which could sway its coder."""
    topics = Topics(run).shown
    if not topics:
        raise InputError("Every topic is hidden. Show those that the codebook should have.")
    uses = Counter([OTHER, *(topic.name for topic in topics)])
    labels = [
        (
            (topic.name if uses[topic.name] == 1 else str(topic))[:LONGEST_NAME],
            f"Posts about: {', '.join(topic.words[:10])}.",
        )
        for topic in topics
    ]
    scheme = simple_scheme([*labels, (OTHER, "The post fits no other label.")])
    for option, topic in zip(scheme.questions[0].options, topics, strict=False):
        option.colour = topic.colour
    return create_codebook(run.dataset.project, user, f"Draft from {run}", scheme)
