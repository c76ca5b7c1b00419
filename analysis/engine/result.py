"""The one result shape of every topic method."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

UNASSIGNED = -1


@dataclass
class TopicResult:
    """Topics of a corpus, in its row order.

    Attributes
    ----------
    topics : (n_posts,) each post's topic from 0, largest topic first, or `UNASSIGNED`.
    confidence : (n_posts,) from 0 to 1.
    terms : for each topic, its top words as people write them, with their weights, heaviest first.
    loss : the objective after each iteration, where the method has one.
    details : further facts about the fit, as JSON values.
    arrays : further numeric results, stored with the run.
    """

    topics: NDArray[np.int32]
    confidence: NDArray[np.float32]
    terms: list[list[tuple[str, float]]]
    loss: list[float] = field(default_factory=list)
    details: dict[str, Any] = field(default_factory=dict)
    arrays: dict[str, NDArray[Any]] = field(default_factory=dict)
