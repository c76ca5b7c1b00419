"""k-means of the timestamp: the baseline that exposes labels which are little more than dates."""

from dataclasses import dataclass

import numpy as np

from analysis.engine.clusters import fit_kmeans, repeatably
from analysis.engine.corpus import Corpus
from analysis.engine.features import Features
from analysis.engine.methods.base import Draft, TopicModel
from analysis.engine.result import UNASSIGNED
from topicsite.progress import Progress


@dataclass(kw_only=True, eq=False, repr=False)
class TimeOnly(TopicModel):
    """Cut the stream into k periods. A post with no time is left unassigned.

    The confidence runs from 1 at a period's centre to 0 on its border. Terms only name the periods.
    """

    method = "time-only"

    def _fit(self, corpus: Corpus, features: Features, progress: Progress) -> Draft:
        timed = np.isfinite(corpus.times)
        times = corpus.times[timed]
        self._require(len(np.unique(times)), "different posting times")
        progress("Clustering", 0.0)
        points = ((times - times.mean()) / times.std())[:, None]
        with repeatably():
            model = fit_kmeans(points, self.k, np.random.default_rng(self.seed), restarts=10)
        centres = np.unique(model.cluster_centers_)
        topics, confidence = np.full(len(corpus), UNASSIGNED), np.zeros(len(corpus))
        borders = np.concatenate([[-np.inf], (centres[1:] + centres[:-1]) / 2, [np.inf]])
        topics[timed] = periods = np.searchsorted(borders, points[:, 0]) - 1
        offsets = points[:, 0] - centres[periods]
        confidence[timed] = 1 - offsets / (borders[periods + (offsets >= 0)] - centres[periods])
        return Draft(topics, confidence)
