"""What an imported project must satisfy beyond its values' types, for pages to open and loops to end."""

import re

import numpy as np

from analysis.engine.registry import METHODS
from analysis.privacy.inventory import rows_of
from analysis.runs.models import Run
from annotation.formats import limits, record
from annotation.gold.models import GoldSet
from annotation.labelling.models import CodebookVersion
from topicsite import files
from topicsite.projects.models import Project

MOST_VERSIONS = 1000


def check_post(post: record.Post) -> None:
    lists = (post.mentions, post.hashtags, post.urls)
    _require(isinstance(post.extra, dict), "extra must be an object")
    _require(
        all(isinstance(each, list | tuple) for each in lists), "mentions, hashtags and urls must be lists"
    )
    _require(all(isinstance(each, str) for each in post.extra.values()), "extra must hold text")
    # Pseudonyms may be longer than the handles that they stand for.
    _require(len(post.text) <= 10 * limits.TEXT_CHARACTERS, "the text is too long")


def check_project(project: Project) -> None:
    for version in rows_of(CodebookVersion, project):
        for option in (option for question in version.scheme.questions for option in question.options):
            _require(
                bool(re.fullmatch("#[0-9a-f]{6}", option.colour)), "a label's colour must be like #0072b2"
            )
    for gold in rows_of(GoldSet, project):
        _require(bool(gold.file), f"gold set {gold.number} has no file")
        counts = dict(gold.frame["label"].value_counts().rows())
        _require(counts == dict(gold.classes), f"the classes of gold set {gold.number} are not its file's")
    for run in rows_of(Run, project).select_related("job"):
        _require(run.method in METHODS, f"this Topicsite has no method {run.method!r}")
        run.kind.clean(run.settings)
        _require(run.job.is_done == bool(run.file), "a run must have a file if it is done, and only then")
        if run.file:
            _check_topics(run)


def _check_topics(run: Run) -> None:
    topics = list(run.topics.values_list("number", "merged_into"))
    is_numbered = len(topics) == run.topic_count and all(
        place == number for place, (number, _) in enumerate(topics)
    )
    _require(is_numbered, "a run's topics must be numbered from 0 to its count")
    _require(all(into is None or into < number for number, into in topics), "a topic merges into a later one")
    arrays = files.load_arrays(run.file, "key", "topic", "confidence")
    _require(
        {each.shape for each in arrays.values()} == {(run.post_count,)},
        "a run's arrays must have a row a post",
    )
    _require(
        bool(np.isin(arrays["topic"], np.arange(-1, run.topic_count)).all()), "a post has an unknown topic"
    )


def _require(condition: bool, fault: str) -> None:
    if not condition:
        raise ValueError(fault)
