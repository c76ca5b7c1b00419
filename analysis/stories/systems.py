"""The ranked lists that selectors and runs give for stories."""

from collections.abc import Sequence

from analysis.runs.models import Run
from analysis.runs.summaries import best_keys
from analysis.runs.topic_posts import summary_of
from analysis.runs.topics import MergedTopic, Topics
from analysis.stories.models import Story
from annotation.datasets.exclusions import Excluded
from annotation.datasets.keys import is_among
from annotation.datasets.models import Version
from annotation.judging.studies import RankedStory, System
from topicsite.errors import InputError

DEPTH = 10
SHORT_NAMES = {"consensus": "Consensus", "centroid": "Centroid", "random": "Random"}


def rank(
    version: Version,
    stories: Sequence[Story],
    selectors: Sequence[str],
    threshold: float,
    runs: Sequence[Run],
) -> tuple[list[System], list[RankedStory]]:
    from analysis.engine.summaries import DEFAULT_SELECTOR, SELECTORS

    systems = [
        System(
            SHORT_NAMES[name],
            f"{SELECTORS[name]}, from the story's posts"
            + (f", with the threshold {threshold:g}." if name == "centroid" else "."),
        )
        for name in selectors
    ] + [
        System(
            run.title,
            f"{SELECTORS[DEFAULT_SELECTOR]}, from that run's topic which best matches the story.",
            run.pk,
        )
        for run in runs
    ]
    all_topics = [Topics(run) for run in runs]
    ranked, excluded = [], Excluded.today(version)
    for story in stories:
        matches = [closest_topic(topics, story) for topics in all_topics]
        keys = story.keys.filter(~excluded.holds(story.keys))
        lists = [
            *(best_keys(version, keys, n=DEPTH, selector=name, threshold=threshold) for name in selectors),
            *([post.pk for post in summary_of(topic, n=DEPTH)] if topic else [] for topic in matches),
        ]
        ranked.append(RankedStory(story.description, lists))
    return systems, ranked


def closest_topic(topics: Topics, story: Story) -> MergedTopic | None:
    """The one with the highest F1 against the story's posts; None if the run left them all unassigned."""
    posts = topics.frame
    shared = posts.filter(is_among(posts["key"], story.keys))
    if shared.is_empty():
        raise InputError(f"{topics.run} read none of the posts of “{story}”. Leave out one or the other.")
    counts = dict(shared["topic"].value_counts().rows())
    return max(
        (topic for topic in topics if topic.number in counts),
        key=lambda topic: counts[topic.number] / (topic.size + len(shared)),
        default=None,
    )
