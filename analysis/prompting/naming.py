"""The job that has a language model suggest names and descriptions for topics."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress

from analysis.prompting.calling import Caller
from analysis.prompting.consent import require_leave
from analysis.prompting.messages import IS_DATA, as_data, start_of, without_reasoning
from analysis.prompting.models import Naming, Suggestion
from analysis.prompting.server import Outcome, Result, Server
from analysis.runs.models import LONGEST_NAME
from analysis.runs.topic_posts import drawn, typical
from analysis.runs.topics import topics_of
from annotation.datasets.selection import Selection
from topicsite.jobs.work import Work

POSTS, LONGEST_POST, LONGEST_DESCRIPTION = 10, 500, 600
LONGEST_ANSWER = 2000
"""Tokens, with room for a model that reasons first."""
SYSTEM = (
    "You name the topics of social-media posts for a researcher. The user's message is a JSON object with "
    f'one topic\'s top "words" and some of its "posts". {IS_DATA}\n\n'
    'Answer with a JSON object and nothing else: {"name": "two to six words", "description": "one or two '
    'neutral sentences on what the posts have in common"}. Use the language of the posts. Quote no post, '
    "and name no private person."
)


def perform(work: Work) -> None:
    naming = Naming.objects.select_related("run__version").get(job=work.job)
    require_leave(naming.dataset.project_id, naming.model)
    topics, selection = topics_of(naming.run), Selection(naming.run.version)
    left = set(naming.numbers) - set(naming.suggestions.values_list("number", flat=True))
    asked = [each for each in topics if each.number in left and len(selection.among(topics.posts(each)))]

    def messages() -> Iterator[tuple[Suggestion, str]]:
        for topic in asked:
            posts = selection.among(topics.posts(topic))
            found = [
                *typical(selection.version, posts)[: POSTS // 2],
                *drawn(selection.version, posts, POSTS, 0),
            ]
            shown = list({post.text: post for post in found}.values())[:POSTS]
            made = Suggestion(
                naming=naming, number=topic.number, size=topic.size, keys=[each.pk for each in shown]
            )
            yield made, as_data(words=topic.words[:10], posts=[each.text[:LONGEST_POST] for each in shown])

    Caller(work, naming, Server(naming.model, None, LONGEST_ANSWER), SYSTEM, selection).run(
        messages(),
        len(asked),
        lambda outcomes: Suggestion.objects.bulk_create(_filled(*each) for each in outcomes),
    )
    with work.finishing():
        pass


def _filled(suggestion: Suggestion, outcome: Outcome) -> Suggestion:
    found = re.search(r"(?s)\{.*\}", without_reasoning(outcome.text))
    with suppress(ValueError, KeyError, RecursionError):
        if found and outcome.result is Result.ANSWERED:
            answer = json.loads(found[0])
            name, description = (_plain(each) for each in (answer["name"], answer.get("description")))
            if 0 < len(name) <= LONGEST_NAME:
                suggestion.name, suggestion.description = name, start_of(description, LONGEST_DESCRIPTION)
    return suggestion


def _plain(value: object) -> str:
    return "".join(filter(str.isprintable, " ".join(value.split()))) if isinstance(value, str) else ""
