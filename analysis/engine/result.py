"""The one result shape of every topic method."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

UNASSIGNED = -1
STABLE = 0.5
"""Under this stability, a topic and its closest match in a refit differ in more posts than they share."""


class Trust(NamedTuple):
    """How far to trust a topic.

    Attributes
    ----------
    stability : its mean overlap with the most similar topic of a fit to half of the posts, from 0 to 1.
        None where the method does not resample.
    top_author, top_text : the shares of its posts by its commonest author, and with its commonest text.
    """

    stability: float | None
    top_author: float
    top_text: float

    @property
    def cautions(self) -> list[str]:
        found = {
            "unstable": self.stability is not None and self.stability < STABLE,
            "mostly one author": self.top_author > 0.5,
            "mostly one text": self.top_text > 0.5,
        }
        return [caution for caution, applies in found.items() if applies]


@dataclass
class TopicResult:
    """Topics of a corpus, in its row order.

    Attributes
    ----------
    topics : (n_posts,) each post's topic from 0, or `UNASSIGNED`. Guided topics come first, then the largest.
    confidence : (n_posts,) from 0 to 1.
    terms : for each topic, its top words as people write them, with their weights, heaviest first.
    loss : the objective after each iteration, where the method has one.
    details : further facts about the fit, as JSON values.
    arrays : further numeric results, stored with the run.
    names, trust : for each topic, a name made of its posts' phrases, and its `Trust`.
    themes : each topic's theme from 0, largest theme first. Empty where the method has one level.
    theme_names : a name for each theme.
    """

    topics: NDArray[np.int32]
    confidence: NDArray[np.float32]
    terms: list[list[tuple[str, float]]]
    loss: list[float] = field(default_factory=list)
    details: dict[str, Any] = field(default_factory=dict)
    arrays: dict[str, NDArray[Any]] = field(default_factory=dict)
    names: list[str] = field(default_factory=list)
    trust: list[Trust] = field(default_factory=list)
    themes: list[int] = field(default_factory=list)
    theme_names: list[str] = field(default_factory=list)

    @property
    def guides(self) -> list[str]:
        """The names of the guided topics, which are the first."""
        return [name for name, _ in self.details.get("guides", ())]

    @property
    def post_themes(self) -> NDArray[np.int32]:
        """Each post's theme, or `UNASSIGNED`. Where there is one level, each topic is its own theme."""
        return np.array([*self.themes, UNASSIGNED], np.int32)[self.topics] if self.themes else self.topics
