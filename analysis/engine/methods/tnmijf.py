"""tNMijF and NMijF (Nugroho et al. 2016): one factorisation of the posts' relations and their terms."""

import math
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial

from analysis.engine import registry
from analysis.engine.corpus import Corpus
from analysis.engine.features import Features
from analysis.engine.joint.factorise import Factorisation
from analysis.engine.joint.relations import Relations
from analysis.engine.joint.start import start
from analysis.engine.methods.base import Draft, TopicModel
from topicsite.errors import InputError
from topicsite.progress import Progress

# Entries of A, at 8 bytes each.
_CHEAP = 10_000_000
_AFFORDABLE = 250_000_000


@dataclass(kw_only=True, eq=False, repr=False)
class NMijF(TopicModel):
    """Non-negative matrix inter-joint factorisation: A ≈ WWᵀ and V ≈ WY with one W.

    V is tf-idf. A is the sigmoid of R = people + action + content for every related pair of posts. A post's
    topic is the largest entry in its row of W; one with no term and no link is left unassigned.

    Parameters
    ----------
    alpha : the weight of V in the loss, ½ D(A ‖ WWᵀ) + α D(V ‖ WY).
    iterations : how many times W and Y are updated.
    use_people, use_action, use_content : the parts of R.
    relations : "exact" stores A; "sampled" estimates it from a few hundred neighbours of each post,
        which takes time and memory in proportion to the posts; "auto" is exact while that is cheap.

    The rest are those of `TopicModel`.
    """

    method = "nmijf"

    alpha: float = registry.ALPHA.default
    iterations: int = registry.ITERATIONS.default
    use_people: bool = registry.USE_PEOPLE.default
    use_action: bool = registry.USE_ACTION.default
    use_content: bool = registry.USE_CONTENT.default
    relations: str = registry.RELATIONS.default

    def _decay(self) -> float:
        return math.inf

    def _fit(self, corpus: Corpus, features: Features, progress: Progress) -> Draft:
        progress("Relating posts", 0.0)
        parts = (self.use_people, self.use_action, self.use_content)
        if not any(parts) and not self.alpha:
            raise InputError("With α at 0 and people, actions and content all off, there is nothing to fit.")
        relations = corpus.memo(
            ("relations", features, parts), lambda: Relations.of(corpus, features, *parts)
        )
        terms = features.tfidf
        self._require(len(features.words), "different terms")
        evidence = relations.is_linked | (terms.count_nonzero(axis=1) > 0)
        self._require(int(evidence.sum()), "posts with a term or a link")
        is_exact = self._is_exact(int(relations.most_entries.sum()))

        if is_exact:
            rows_of_a = partial(relations.whole, decay=self._decay())
        else:
            rows_of_a = partial(relations.sampled, decay=self._decay(), seed=self.seed)
        weights = start(relations.incidence if relations.incidence.nnz else terms, self.k, self.seed)
        loss = []
        with ThreadPoolExecutor(self.threads) as pool:
            factors = Factorisation(rows_of_a, terms, self.alpha, weights, pool)
            for value in factors.iterate(self.iterations):
                loss.append(value)
                progress("Factorising", 0.4 + 0.6 * len(loss) / self.iterations)
        details = {
            "relations": "exact" if is_exact else "sampled",
            "estimated": not is_exact,
            "density_a": factors.density,
            "density_v": terms.nnz / math.prod(terms.shape),
        }
        return Draft.from_weights(
            factors.post_weights, evidence, term_weights=factors.term_weights, loss=loss, details=details
        )

    def _is_exact(self, entries: int) -> bool:
        if self.relations == "exact" and entries > _AFFORDABLE:
            raise InputError(
                f"Exact relations of these posts could take {entries * 8 / 1e9:,.1f} GB. Use sampled ones."
            )
        return self.relations == "exact" or (self.relations == "auto" and entries <= _CHEAP)


@dataclass(kw_only=True, eq=False, repr=False)
class TNMijF(NMijF):
    """`NMijF` in which a link through people fades as exp(-|Δt| / a). A post with no time has no fading.

    Parameters
    ----------
    decay : a, in seconds.
    use_time : False makes this NMijF.

    Examples
    --------
    >>> posts = ["river flood warning", "the river is in flood", "a late goal wins the cup", "cup final goal"]
    >>> first, second, third, fourth = TNMijF(k=2).fit(posts).labels_.tolist()
    >>> first == second != third == fourth
    True
    """

    method = "tnmijf"

    decay: float = registry.DECAY.default
    use_time: bool = registry.USE_TIME.default

    def _decay(self) -> float:
        return float(self.decay) if self.use_time else math.inf
