"""Split a topic into the stories within it."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from analysis.engine.corpus import as_corpus
from analysis.engine.registry import build
from analysis.engine.summaries.selectors import summarise
from topicsite.progress import Progress, part, silent


@dataclass(frozen=True)
class StoryPart:
    """The `positions` of a story's posts, its telling `terms`, and the position of its best post."""

    positions: list[int]
    terms: list[str]
    lead: int


def split_stories(
    posts: Any, k: int | None = None, seed: int = 0, progress: Progress = silent
) -> list[StoryPart]:
    """Up to `k` stories, largest first, or as many as the posts suggest. Every post is in one.

    This is Fusion run on these posts alone, with the encoder that needs no download. With no `k`, the
    stories are its themes.
    """
    from analysis.engine.graph.levels import recut  # It loads numba, which a summary has no need of.

    corpus = as_corpus(posts)
    model = build("fusion", k=k, seed=seed, encoder="static", strays="place")
    result = model.fit(corpus, progress=part(progress, 0, 0.8)).result_
    if k is None and len(result.theme_names) > 1:
        result = recut(corpus, result, len(result.theme_names))
    stories = []
    for topic, terms in enumerate(result.terms):
        progress("Choosing each story's best post", 0.8 + 0.2 * topic / len(result.terms))
        positions = np.flatnonzero(result.topics == topic).tolist()
        best = summarise(corpus.subset(positions), 1, seed=seed) or [0]
        stories.append(StoryPart(positions, [word for word, _ in terms], positions[best[0]]))
    return stories
