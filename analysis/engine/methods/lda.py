"""Latent Dirichlet allocation, by tomotopy's collapsed Gibbs sampler."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import tomotopy
from numpy.typing import NDArray
from scipy import sparse

from analysis.engine import registry
from analysis.engine.joint.kernels import pull
from analysis.engine.joint.vectors import padded
from analysis.engine.methods.base import Draft
from analysis.engine.methods.lexical import LexicalModel
from topicsite.progress import Progress

_TOPICS_PRIOR = 0.1
_TERMS_PRIOR = 0.1
_REPORTS = 25
_AVERAGED = 8
_PLACING_ROUNDS = 10


@dataclass(kw_only=True, eq=False, repr=False)
class LDA(LexicalModel):
    """LDA with fixed symmetric priors. The loss is the negative log-likelihood of a word.

    The topics are the mean of several late sweeps, and a post's weights are their expectation under those
    topics, since one sweep of a short post is mostly noise.

    Parameters
    ----------
    iterations : how many sweeps the sampler makes.
    """

    method = "lda"

    iterations: int = registry.SWEEPS.default

    def _fit_terms(self, counts: sparse.csr_array, tfidf: sparse.csr_array, progress: Progress) -> Draft:
        progress("Sampling", 0.0)
        model = tomotopy.LDAModel(k=self.k, alpha=_TOPICS_PRIOR, eta=_TERMS_PRIOR, seed=self.seed)
        model.optim_interval = 0
        names = np.arange(counts.shape[1]).astype(str).astype(object)
        tokens = np.repeat(names[counts.indices], counts.data.astype(int)).tolist()
        for start, stop in pairwise([0, *np.cumsum(counts.sum(axis=1).astype(int)).tolist()]):
            model.add_doc(tokens[start:stop])

        stops = np.unique(np.linspace(0, self.iterations, _REPORTS + 1).astype(int)).tolist()
        terms = np.zeros((self.k, counts.shape[1]), np.float32)
        loss = []
        for start, stop in pairwise(stops):
            # More workers would make the result depend on their number.
            model.train(stop - start, workers=1)
            loss.append(-model.ll_per_word)
            if stop in stops[-_AVERAGED:]:
                terms += [model.get_topic_word_dist(topic) for topic in range(self.k)]
            progress("Sampling", stop / self.iterations)
        terms[:, np.array(list(model.used_vocabs), dtype=int)] = terms / terms.sum(axis=1, keepdims=True)
        return Draft.from_weights(_mixtures(counts, terms), term_weights=terms, loss=loss)


def _mixtures(counts: sparse.csr_array, terms: NDArray[np.float32]) -> NDArray[np.float32]:
    """Each post's expected words from each topic, plus the prior, given the topics."""
    by_term = padded(terms.T)
    rows = (counts.indptr.astype(np.int64), counts.indices.astype(np.uint32), counts.data)
    weights = np.ones((counts.shape[0], by_term.shape[1]), np.float32)
    for _ in range(_PLACING_ROUNDS):
        weights = weights * pull(*rows, weights, by_term)[0] + _TOPICS_PRIOR
    return weights[:, : len(terms)]
